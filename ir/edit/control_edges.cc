#include "graphport/ir/edit/control_edges.h"

namespace graphport {

void CopyControlInputs(Graph& graph, NodeId from, NodeId to) {
  for (const NodeId before : graph.control_inputs(from)) {
    if (before != to) graph.AddControlEdge(before, to);
  }
}

void CopyControlOutputs(Graph& graph, NodeId from, NodeId to) {
  for (const NodeId after : graph.control_outputs(from)) {
    if (after != to) graph.AddControlEdge(to, after);
  }
}

void MoveControlInputs(Graph& graph, NodeId from, NodeId to) {
  if (from == to) return;
  CopyControlInputs(graph, from, to);
  RemoveControlInputs(graph, from);
}

void MoveControlOutputs(Graph& graph, NodeId from, NodeId to) {
  if (from == to) return;
  CopyControlOutputs(graph, from, to);
  RemoveControlOutputs(graph, from);
}

void RemoveControlInputs(Graph& graph, NodeId id) {
  for (const NodeId before : graph.control_inputs(id)) graph.RemoveControlEdge(before, id);
}

void RemoveControlOutputs(Graph& graph, NodeId id) {
  for (const NodeId after : graph.control_outputs(id)) graph.RemoveControlEdge(id, after);
}

}  // namespace graphport
