#include "graphport/passes/cleanup/merge_common_subexpressions.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status_macros.h"
#include "graphport/ir/edit/control_edges.h"
#include "graphport/ir/order.h"
#include "graphport/ir/query/subgraphs.h"
#include "graphport/passes/cleanup/effects.h"
#include "graphport/passes/cleanup/node_key.h"
#include "graphport/passes/cleanup/replace_value.h"
#include "graphport/passes/cleanup/walk.h"

namespace graphport {
namespace {

void MergeInto(Graph& graph, NodeId kept, NodeId twin) {
  for (uint32_t i = 0; i < graph.node(twin).outputs.size(); ++i)
    ReplaceValue(graph, {twin, i}, {kept, i});
  CopyControlOutputs(graph, twin, kept);
  graph.EraseNode(twin);
}

void MergeCaptures(const Model& model, Graph& graph) {
  absl::flat_hash_map<ValueId, NodeId> captures;
  for (const NodeId id : graph.nodes()) {
    const Node& node = graph.node(id);
    if (node.role != Role::kCapture || !graph.control_inputs(id).empty()) continue;
    const std::optional<ValueRef> outer = OuterSourceOf(model, graph, id);
    if (!outer) continue;
    const auto [first, is_new] = captures.try_emplace(outer->value, id);
    if (!is_new) MergeInto(graph, first->second, id);
  }
}

void MergeNodes(Graph& graph, Effects& effects) {
  const std::vector<bool> is_exposed = effects.ExposedNodes(graph);
  const std::vector<bool> gives_result = ResultNodes(graph);
  const auto reads_exposed = [&](const Input& input) {
    return input.source && is_exposed[IndexOf(input.source.node)];
  };
  NodeKeys keys;
  absl::flat_hash_map<std::pair<const Graph*, std::string>, NodeId> firsts;
  for (const NodeId id : TopologicalOrder(graph).nodes) {
    const Node& node = graph.node(id);
    if ((node.role != Role::kOperator && node.role != Role::kConstant) || node.outputs.empty() ||
        is_exposed[IndexOf(id)] || std::ranges::any_of(node.inputs, reads_exposed) ||
        effects.Has(graph, id)) {
      continue;
    }
    std::optional<std::string> key = keys.KeyOf(graph, id);
    if (!key) continue;
    const auto [first, is_new] =
        firsts.try_emplace({effects.functions().CalledBy(node), *std::move(key)}, id);
    const bool names_result = node.family() == Family::kGe && gives_result[IndexOf(id)];
    if (!is_new && !names_result) MergeInto(graph, first->second, id);
  }
}

// Subgraphs come last, because merging outside can make their captures equal.
absl::StatusOr<bool> MergeIn(Model& model, Graph& graph, Effects& effects) {
  const size_t count = graph.node_count();
  MergeCaptures(model, graph);
  MergeNodes(graph, effects);
  const auto merge_below = [&](Graph& inner) { return MergeIn(model, inner, effects); };
  ABSL_ASSIGN_OR_RETURN(const bool changed_below, ForEachSubgraph(model, graph, merge_below));
  return changed_below || graph.node_count() != count;
}

}  // namespace

absl::StatusOr<bool> MergeCommonSubexpressions(Model& model) {
  Effects effects(model);
  return ForEachTopGraph(model, [&](Graph& graph) { return MergeIn(model, graph, effects); });
}

}  // namespace graphport
