#include "graphport/passes/control_flow/switch_to_stream_switch.h"

#include <ranges>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/status/status_macros.h"
#include "graphport/ir/edit/control_edges.h"
#include "graphport/ir/finding.h"
#include "graphport/ir/order.h"
#include "graphport/ir/query/adjacency.h"
#include "graphport/ir/query/dataflow.h"
#include "graphport/ir/query/growing_dag.h"
#include "graphport/ir/query/neighbours.h"
#include "graphport/passes/control_flow/late_nodes.h"
#include "graphport/passes/control_flow/switch_gates.h"
#include "graphport/passes/pass.h"

namespace graphport {
namespace streams {
namespace {

absl::StatusOr<std::vector<NodeId>> SortedNodes(const Graph& graph, std::string_view context) {
  Ordering ordering = TopologicalOrder(graph);
  if (ordering.cycle.empty()) return std::move(ordering.nodes);
  return ErrorAt(graph, ordering.cycle.front(),
                 std::string(context) + DescribeCycle(graph, ordering.cycle));
}

// Moves the Switches' edges to their gates, and erases the Switches.
class Rewirer {
 public:
  Rewirer(Graph& graph, const std::vector<SwitchInfo>& switches, const LateNodes& late,
          std::vector<Gate> gates)
      : graph_(graph),
        switches_(switches),
        late_(late),
        gates_(std::move(gates)),
        lowered_(graph.id_limit()) {
    for (const SwitchInfo& info : switches) {
      if (info.family != SwitchInfo::kNoFamily) lowered_[IndexOf(info.node)] = &info;
    }
  }

  absl::Status Run() {
    auto lowered = switches_ | std::views::filter([&](const SwitchInfo& info) {
                     return Lowered(info.node) != nullptr;
                   });
    // Control edges come first, while each Switch still has its consumers.
    for (const SwitchInfo& info : lowered) {
      RouteControlInputs(info);
      RouteControlOutputs(info);
    }
    for (const SwitchInfo& info : lowered) MoveConsumers(info);
    for (const SwitchInfo& info : lowered) graph_.EraseNode(info.node);
    for (const SwitchInfo& info : switches_) {
      if (Lowered(info.node) == nullptr) EraseUnused(info.node);
    }
    return WaitForSources();
  }

 private:
  // Null unless the node is a Switch that a gate replaces.
  const SwitchInfo* Lowered(NodeId id) const { return lowered_[IndexOf(id)]; }

  void RouteControlInputs(const SwitchInfo& info) {
    bool has_late_input = late_.IsLate(info.source.node, info);
    for (const NodeId before : graph_.control_inputs(info.node)) {
      has_late_input |= late_.IsLate(before, info);
      if (Lowered(before) == nullptr) Precede(before, before, info);
    }
    if (!has_late_input) source_edges_.emplace_back(info.source.node, gates_[info.family].cast);
  }

  void RouteControlOutputs(const SwitchInfo& info) {
    if (graph_.control_outputs(info.node).empty()) return;
    // Consumers of the first side wait for its StreamSwitch, as GE has it, and for nothing more.
    const uint32_t first_side =
        UsesSide(graph_.node(info.node), kFalseSide) ? kFalseSide : kTrueSide;
    for (const SlotId use : graph_.uses({info.node, first_side})) {
      graph_.RemoveControlEdge(info.node, use.node);
    }
    const NodeId activator = gates_[info.family].activator;
    for (const NodeId after : graph_.control_outputs(info.node)) {
      if (const SwitchInfo* const other = Lowered(after); other == nullptr) {
        graph_.AddControlEdge(activator, after);
      } else if (other->family != info.family) {
        Precede(activator, info.node, *other);
      }
    }
  }

  // Makes all that waited for the Switch wait for `before`, which stands for its input `original`.
  void Precede(NodeId before, NodeId original, const SwitchInfo& info) {
    if (!late_.IsLate(original, info)) {
      graph_.AddControlEdge(before, gates_[info.family].cast);
      return;
    }
    std::vector<NodeId> pending = {info.node};
    absl::flat_hash_set<NodeId> seen;
    while (!pending.empty()) {
      const NodeId id = pending.back();
      pending.pop_back();
      ForEachSuccessor(graph_, id, [&](NodeId after) {
        const SwitchInfo* const other = Lowered(after);
        if (other == nullptr || other->family != info.family) {
          graph_.AddControlEdge(before, other == nullptr ? after : gates_[other->family].cast);
        } else if (seen.insert(after).second) {
          pending.push_back(after);
        }
      });
    }
  }

  void MoveConsumers(const SwitchInfo& info) {
    for (const uint32_t side : {kFalseSide, kTrueSide}) {
      if (!UsesSide(graph_.node(info.node), side)) continue;
      const NodeId stream_switch = gates_[info.family].sides[side];
      for (const SlotId use : graph_.uses({info.node, side})) {
        if (const SwitchInfo* const other = Lowered(use.node); other == nullptr) {
          graph_.Connect(info.source, use);
          graph_.AddControlEdge(stream_switch, use.node);
        } else if (other->family != info.family) {
          graph_.AddControlEdge(stream_switch, gates_[other->family].cast);
        }
      }
    }
  }

  void EraseUnused(NodeId id) {
    for (const NodeId after : graph_.control_outputs(id)) CopyControlInputs(graph_, id, after);
    graph_.EraseNode(id);
  }

  // These edges only keep a branch from starting early, since its nodes read the source anyway. One
  // that would close a cycle can therefore go.
  absl::Status WaitForSources() {
    ABSL_ASSIGN_OR_RETURN(std::vector<NodeId> sorted,
                          SortedNodes(graph_, "with one StreamSwitch for each predicate, "));
    GrowingDag dag(graph_, std::move(sorted));
    for (const auto& [source, cast] : source_edges_) dag.TryAddControlEdge(source, cast);
    return absl::OkStatus();
  }

  Graph& graph_;
  const std::vector<SwitchInfo>& switches_;
  const LateNodes& late_;
  std::vector<Gate> gates_;
  std::vector<const SwitchInfo*> lowered_;
  std::vector<std::pair<NodeId, NodeId>> source_edges_;
};

void EraseUnreadCopies(Graph& graph, std::vector<NodeId> copies) {
  if (copies.empty()) return;
  absl::flat_hash_set<NodeId> listed;
  for (const ValueId value : graph.header().listed_outputs) listed.insert(value.node);
  while (!copies.empty()) {
    const NodeId id = copies.back();
    copies.pop_back();
    if (!graph.contains(id) || !IsCopy(graph.node(id)) || listed.contains(id)) continue;
    if (HasSuccessors(graph, id)) continue;
    ForEachPredecessor(graph, id, [&](NodeId before) { copies.push_back(before); });
    graph.EraseNode(id);
  }
}

absl::StatusOr<bool> LowerSwitches(Graph& graph, FamilyKey key) {
  const std::vector<NodeId> nodes = graph.nodes();
  std::vector<NodeId> switches;
  std::vector<NodeId> copies;
  for (const NodeId id : nodes) {
    if (IsSwitch(graph.node(id))) switches.push_back(id);
    if (IsCopy(graph.node(id))) copies.push_back(id);
  }
  if (switches.empty()) return false;
  ABSL_ASSIGN_OR_RETURN(const std::vector<NodeId> sorted, SortedNodes(graph, ""));
  ABSL_ASSIGN_OR_RETURN(const SwitchFamilies families,
                        FindSwitchFamilies(graph, switches, sorted, key));
  const LateNodes late(graph, families.switches);
  std::vector<Gate> gates = AddGates(graph, nodes, families);
  ABSL_RETURN_IF_ERROR(Rewirer(graph, families.switches, late, std::move(gates)).Run());
  EraseUnreadCopies(graph, std::move(copies));
  return true;
}

}  // namespace
}  // namespace streams

absl::StatusOr<bool> SwitchToStreamSwitch(Model& model) {
  return SwitchToStreamSwitchBy(streams::FamilyKey::kPredicate, model);
}

absl::StatusOr<bool> SwitchToStreamSwitchBy(streams::FamilyKey key, Model& model) {
  return ForEachGraph(model, [key](Graph& graph) { return streams::LowerSwitches(graph, key); });
}

}  // namespace graphport
