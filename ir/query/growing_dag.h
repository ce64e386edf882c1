// Answers whether one node reaches another, while control edges are added to an acyclic graph.
//
// Most questions take constant time: a topological order that is kept up to date says no, and a
// tree of longest paths says yes. The rest are searched from both ends in turn, between the two
// nodes only, at twice the cost of the cheaper end. A loop's back edges do not count.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/types/span.h"
#include "graphport/ir/graph.h"
#include "graphport/ir/query/ordered_list.h"

namespace graphport {

// While it is in use, the graph's nodes and edges may change only through it.
class GrowingDag {
 public:
  // `order` is topological, and has every node.
  GrowingDag(Graph& graph, std::vector<NodeId> order);

  // In the present topological order.
  bool IsBefore(NodeId a, NodeId b) const { return list_.IsBefore(a, b); }

  // Whether a path of at least one edge leads from one to the other.
  bool Reaches(NodeId from, NodeId to);
  // Those of `targets`, in their order, that any of `sources` reaches. No node may be in both. The
  // targets share one forward search.
  std::vector<NodeId> ReachedAmong(absl::Span<const NodeId> sources,
                                   absl::Span<const NodeId> targets);

  // Returns false, and adds nothing, if the edge would close a cycle.
  bool TryAddControlEdge(NodeId from, NodeId to);

 private:
  // The edges in one direction, and a breadth-first search along them that can pause at any edge.
  class Search {
   public:
    void Resize(size_t id_limit);
    void AddEdge(NodeId from, NodeId to);

    void Restart(absl::Span<const NodeId> starts);
    // The far end of the next edge, or none if the visited nodes have no more.
    NodeId Step();
    void Visit(NodeId id);
    bool HasVisited(NodeId id) const { return visited_in_[IndexOf(id)] == round_; }
    const std::vector<NodeId>& visited() const { return queue_; }

   private:
    static constexpr uint32_t kNoEdge = UINT32_MAX;
    struct Edge {
      NodeId to;
      uint32_t next;
    };

    std::vector<uint32_t> first_edge_;
    std::vector<Edge> edges_;
    std::vector<uint32_t> visited_in_;
    uint32_t round_ = 0;
    std::vector<NodeId> queue_;
    size_t next_node_ = 0;
    uint32_t next_edge_ = kNoEdge;
  };

  // The preorder numbers of a node and of all below it in the tree.
  struct Subtree {
    uint32_t first = 0;
    uint32_t size = 1;
  };

  enum class Outcome : uint8_t { kPath, kForwardEnded, kBackwardEnded };

  void BuildIndex();
  void NumberTree(const std::vector<NodeId>& parents);
  bool IsTreeAncestor(NodeId above, NodeId below) const;
  Outcome FindPath(NodeId from, NodeId to);
  Outcome ResumeSearch(NodeId first_source, NodeId target, NodeId last_target);
  std::vector<NodeId> Sorted(std::vector<NodeId> nodes) const;

  Graph& graph_;
  OrderedList list_;
  // The rest is built by the first question that the order cannot answer.
  std::vector<NodeId> first_order_;
  std::vector<Subtree> subtrees_;
  Search forward_;
  Search backward_;
};

}  // namespace graphport
