// Orders two members of a group by control edges that close no cycle, not even through a loop's
// back edge, and that make no node wait for one that may not run.
#pragma once

#include <cstddef>
#include <utility>
#include <vector>

#include "graphport/ir/query/growing_dag.h"
#include "graphport/passes/parallel_group/guards.h"
#include "graphport/passes/parallel_group/members.h"

namespace graphport::parallel_group {

// While it lives, the graph also has edges from the end of each loop's body to what follows the
// loop, which stand for the back edges.
class Linker {
 public:
  // The graph must be sorted.
  Linker(Graph& graph, const Guards& guards);
  ~Linker();
  Linker(const Linker&) = delete;
  Linker& operator=(const Linker&) = delete;

  bool IsBefore(const Member& a, const Member& b) const { return dag_.IsBefore(a.node, b.node); }

  // Makes Merges wait for the member, so that no later edge can put all of them before it.
  void Anchor(const Member& member);
  // Removes the edges that were added. Nothing else may be called afterwards.
  void Undo();

  // Puts all of `a`'s conditional or loop before `b`, if that can be done.
  bool Link(const Member& a, const Member& b);
  // Tries `a` first. Returns the one that now runs first, or null.
  const Member* Order(const Member& a, const Member& b);
  // A loop's body may never run, and then passes no order on. So where the group goes on after a
  // loop, the loop's start also waits for what its members do.
  void EndGroup(const Member& last);

 private:
  bool Detour(NodeId from, NodeId to, size_t tries);
  NodeId LeaveConditional(NodeId from, const Construct& conditional, NodeId to, size_t tries);
  NodeId LeaveLoop(NodeId from, uint32_t construct, NodeId to);
  bool FinishBefore(NodeId from, NodeId merge);
  bool Wait(NodeId from, NodeId to);
  bool IsSafe(NodeId from, NodeId to) const { return Includes(guards_.of(to), guards_.of(from)); }
  bool IsOrReaches(NodeId from, NodeId to) { return from == to || dag_.Reaches(from, to); }
  bool AddEdge(NodeId from, NodeId to);

  Graph& graph_;
  const Guards& guards_;
  GrowingDag dag_;
  std::vector<std::pair<NodeId, NodeId>> stand_ins_;
  std::vector<std::pair<NodeId, NodeId>> added_;
  // The group's edges into loops: their sources, and the loops.
  std::vector<std::pair<NodeId, Branch>> entries_;
};

}  // namespace graphport::parallel_group
