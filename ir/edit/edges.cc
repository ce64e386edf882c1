#include "graphport/ir/edit/edges.h"

#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "graphport/ir/edit/control_edges.h"
#include "graphport/ir/finding.h"

namespace graphport {

absl::Status CheckExists(const Graph& graph, SlotId slot) {
  if (slot.index < graph.node(slot.node).inputs.size()) return absl::OkStatus();
  return ErrorAt(graph, slot.node, absl::StrCat("it has no input ", slot.index));
}

absl::Status CheckExists(const Graph& graph, ValueId value) {
  if (value.index < graph.node(value.node).outputs.size()) return absl::OkStatus();
  return ErrorAt(graph, value.node, absl::StrCat("it has no output ", value.index));
}

absl::Status CheckFree(const Graph& graph, SlotId slot) {
  ABSL_RETURN_IF_ERROR(CheckExists(graph, slot));
  if (!graph.input(slot).source) return absl::OkStatus();
  return ErrorAt(graph, slot.node, absl::StrCat("input ", slot.index, " is already connected"));
}

absl::Status AddEdge(Graph& graph, ValueId value, SlotId slot) {
  ABSL_RETURN_IF_ERROR(CheckExists(graph, value));
  ABSL_RETURN_IF_ERROR(CheckFree(graph, slot));
  graph.Connect(value, slot);
  return absl::OkStatus();
}

absl::Status RemoveEdge(Graph& graph, ValueId value, SlotId slot) {
  ABSL_RETURN_IF_ERROR(CheckExists(graph, slot));
  if (graph.input(slot).source != value) {
    return ErrorAt(graph, slot.node,
                   absl::StrCat("input ", slot.index, " does not read output ", value.index, " of ",
                                Quote(LabelOf(graph, value.node))));
  }
  graph.Disconnect(slot);
  return absl::OkStatus();
}

absl::Status RemoveEdge(Graph& graph, NodeId from, NodeId to) {
  if (graph.RemoveControlEdge(from, to)) return absl::OkStatus();
  return ErrorAt(graph, to,
                 absl::StrCat("it has no control edge from ", Quote(LabelOf(graph, from))));
}

absl::Status RetargetEdge(Graph& graph, SlotId from, SlotId to) {
  ABSL_RETURN_IF_ERROR(CheckExists(graph, from));
  if (!graph.input(from).source) {
    return ErrorAt(graph, from.node, absl::StrCat("input ", from.index, " is not connected"));
  }
  ABSL_RETURN_IF_ERROR(CheckFree(graph, to));
  // Graph::Connect can only append, so this splices the list of uses itself.
  const auto input = [&](SlotId slot) -> Input& {
    return graph.node(slot.node).inputs[slot.index];
  };
  Input& moved = input(to);
  std::swap(moved.source, input(from).source);
  std::swap(moved.previous_use, input(from).previous_use);
  std::swap(moved.next_use, input(from).next_use);
  Output& output = graph.node(moved.source.node).outputs[moved.source.index];
  (moved.previous_use ? input(moved.previous_use).next_use : output.first_use) = to;
  (moved.next_use ? input(moved.next_use).previous_use : output.last_use) = to;
  graph.set_edited(true);
  return absl::OkStatus();
}

absl::Status RetargetEdge(Graph& graph, NodeId source, NodeId from, NodeId to) {
  if (source == to) return ErrorAt(graph, to, "it cannot wait for itself");
  ABSL_RETURN_IF_ERROR(RemoveEdge(graph, source, from));
  graph.AddControlEdge(source, to);
  return absl::OkStatus();
}

void DisconnectAll(Graph& graph, NodeId id) {
  const Node& node = graph.node(id);
  for (uint32_t i = 0; i < node.inputs.size(); ++i) graph.Disconnect({id, i});
  for (uint32_t i = 0; i < node.outputs.size(); ++i) {
    for (const SlotId use : graph.uses({id, i})) graph.Disconnect(use);
  }
  RemoveControlInputs(graph, id);
  RemoveControlOutputs(graph, id);
}

}  // namespace graphport
