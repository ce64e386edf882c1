#include "graphport/passes/control_flow/raise/undo_streams.h"

#include <algorithm>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "graphport/ir/finding.h"
#include "graphport/ir/query/dataflow.h"

namespace graphport::control_flow {
namespace {

absl::Status TooLate(const Graph& graph, NodeId id) {
  return ErrorAt(graph, id,
                 "the control flow has been lowered to streams, and cannot be raised; use a dump "
                 "of an earlier stage");
}

// Whether data edges and the rules of frames already give all the order that the activator does.
bool IsRedundant(const Graph& graph, NodeId activator) {
  const std::vector<NodeId> before = graph.control_inputs(activator).ToVector();
  const std::vector<NodeId> after = graph.control_outputs(activator).ToVector();
  const auto are_all = [&](const std::vector<NodeId>& nodes, bool (*is_wanted)(const Node&)) {
    return std::ranges::all_of(nodes, [&](NodeId id) { return is_wanted(graph.node(id)); });
  };
  if (before.empty() || !are_all(after, IsMerge)) return false;
  if (after.empty() && are_all(before, IsNextIteration)) return true;
  if (are_all(before, IsEnter)) return true;
  return before.size() == 1 && after.size() == 1 &&
         std::ranges::any_of(graph.node(after[0]).inputs,
                             [&](const Input& input) { return input.source.node == before[0]; });
}

absl::Status RestoreBackEdges(Graph& graph) {
  absl::flat_hash_map<std::string_view, NodeId> nexts;
  std::vector<NodeId> merges;
  for (const NodeId id : graph.nodes()) {
    const Node& node = graph.node(id);
    if (!node.attributes.Has(kNextIterationNode)) continue;
    if (IsMerge(node)) merges.push_back(id);
    if (IsNextIteration(node) && !node.outputs.empty() && !nexts.emplace(node.name, id).second)
      return ErrorAt(graph, id, "another NextIteration has its name");
  }
  for (const NodeId id : merges) {
    const Node& merge = graph.node(id);
    const auto next =
        nexts.find(merge.attributes.Get<std::string_view>(kNextIterationNode).value_or(""));
    auto* const slot = std::ranges::find(merge.inputs, ValueId(), &Input::source);
    if (next == nexts.end() || slot == merge.inputs.end()) return TooLate(graph, id);
    graph.Connect({next->second, 0}, {id, static_cast<uint32_t>(slot - merge.inputs.begin())});
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status UndoStreams(Graph& graph) {
  std::vector<NodeId> activators;
  for (const NodeId id : graph.nodes()) {
    const std::string_view type = OperatorType(graph.node(id));
    if (type.starts_with("StreamSwitch")) return TooLate(graph, id);
    if (type == "StreamMerge") graph.SetOperator(id, kGeDialect, "Merge");
    if (type == "StreamActive") activators.push_back(id);
  }
  for (const NodeId id : activators) {
    if (!IsRedundant(graph, id)) return TooLate(graph, id);
    graph.EraseNode(id);
  }
  return RestoreBackEdges(graph);
}

}  // namespace graphport::control_flow
