#include "graphport/passes/cleanup/remove_dead_code.h"

#include <vector>

#include "absl/status/status_macros.h"
#include "graphport/ir/query/subgraphs.h"
#include "graphport/passes/cleanup/captures.h"
#include "graphport/passes/cleanup/effects.h"
#include "graphport/passes/cleanup/walk.h"

namespace graphport {
namespace {

std::vector<bool> LiveNodes(const Graph& graph, Effects& effects) {
  const std::vector<bool> gives_result = ResultNodes(graph);
  std::vector<bool> is_live(graph.id_limit());
  std::vector<NodeId> pending;
  const auto keep = [&](NodeId id) {
    if (id == kNoNode || is_live[IndexOf(id)]) return;
    is_live[IndexOf(id)] = true;
    pending.push_back(id);
  };
  for (const NodeId id : graph.nodes()) {
    const Node& node = graph.node(id);
    const bool is_boundary = node.role == Role::kInput || node.role == Role::kOutput ||
                             node.attributes.Has(kReturnIndex);
    if (is_boundary || gives_result[IndexOf(id)] || effects.Has(graph, id)) keep(id);
  }
  while (!pending.empty()) {
    const NodeId id = pending.back();
    pending.pop_back();
    for (const Input& input : graph.node(id).inputs) keep(input.source.node);
    for (const NodeId before : graph.control_inputs(id)) keep(before);
  }
  return is_live;
}

// Subgraphs come first, because what they stop capturing may be dead outside.
absl::StatusOr<bool> Sweep(Model& model, Graph& graph, Effects& effects) {
  const auto sweep_below = [&](Graph& inner) { return Sweep(model, inner, effects); };
  ABSL_ASSIGN_OR_RETURN(bool changed, ForEachSubgraph(model, graph, sweep_below));
  const std::vector<NodeId> nodes = graph.nodes();
  for (const NodeId id : nodes) {
    ABSL_ASSIGN_OR_RETURN(const bool removed, RemoveUnusedCaptures(model, graph, id));
    changed |= removed;
  }
  const std::vector<bool> is_live = LiveNodes(graph, effects);
  for (const NodeId id : nodes) {
    if (!is_live[IndexOf(id)]) model.EraseNode(graph, id);
  }
  return changed || graph.node_count() != nodes.size();
}

}  // namespace

absl::StatusOr<bool> RemoveDeadCode(Model& model) {
  Effects effects(model);
  const auto sweep = [&](Graph& graph) { return Sweep(model, graph, effects); };
  ABSL_ASSIGN_OR_RETURN(const bool changed, ForEachTopGraph(model, sweep));
  return RemoveUnusedFunctions(model) || changed;
}

}  // namespace graphport
