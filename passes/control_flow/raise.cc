#include "graphport/passes/control_flow/raise.h"

#include <algorithm>

#include "absl/status/status_macros.h"
#include "graphport/ir/finding.h"
#include "graphport/passes/control_flow/raise/outline.h"
#include "graphport/passes/control_flow/raise/regions.h"
#include "graphport/passes/control_flow/raise/structure.h"
#include "graphport/passes/control_flow/raise/undo_streams.h"
#include "graphport/passes/control_flow/sorting.h"
#include "graphport/passes/pass.h"

namespace graphport {
namespace {

NodeId FirstDataflowNode(const Graph& graph) {
  for (const NodeId id : graph.nodes()) {
    const Node& node = graph.node(id);
    if (node.family() != Family::kGe) continue;
    const std::string_view type = OperatorType(node);
    if (control_flow::IsDataflowControl(node) || type == "SwitchN" || type == "StreamMerge" ||
        type.starts_with("StreamSwitch"))
      return id;
  }
  return kNoNode;
}

}  // namespace

bool HasDataflowControl(const Model& model) {
  return std::ranges::any_of(
      model.graphs(), [&](GraphId id) { return FirstDataflowNode(model.graph(id)) != kNoNode; });
}

absl::StatusOr<bool> RaiseControlFlow(Model& model) {
  control_flow::NodeMaker maker(model.pool());
  return ForEachGraph(model, [&](Graph& graph) -> absl::StatusOr<bool> {
    const NodeId first = FirstDataflowNode(graph);
    if (first == kNoNode) return false;
    if (graph.header().family != Family::kGe)
      return ErrorAt(graph, first, "it is in an ONNX graph, which cannot hold GE's If and While");
    ABSL_RETURN_IF_ERROR(control_flow::UndoStreams(graph));
    ABSL_ASSIGN_OR_RETURN(const auto structure, control_flow::FindStructure(graph, maker));
    ABSL_ASSIGN_OR_RETURN(const auto regions, control_flow::FindRegions(graph, structure));
    const size_t first_new_graph = model.id_limit();
    ABSL_RETURN_IF_ERROR(control_flow::OutlineRegions(model, graph, structure, regions, maker));
    for (size_t index = first_new_graph; index < model.id_limit(); ++index)
      ABSL_RETURN_IF_ERROR(control_flow::SortKeepingInputs(model.graph(GraphId(index))));
    ABSL_RETURN_IF_ERROR(control_flow::SortKeepingInputs(graph));
    return true;
  });
}

}  // namespace graphport
