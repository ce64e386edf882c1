// Visits the nodes next to a node: once for each data edge in slot order, then for control edges.
#pragma once

#include <cstdint>

#include "graphport/ir/graph.h"
#include "graphport/ir/order.h"

namespace graphport {

enum class BackEdges : uint8_t { kFollow, kIgnore };

template <typename Visit>
void ForEachPredecessor(const Graph& graph, NodeId id, Visit visit,
                        BackEdges back_edges = BackEdges::kFollow) {
  for (const Input& input : graph.node(id).inputs) {
    if (!input.source) continue;
    if (back_edges == BackEdges::kIgnore && IsLoopBack(graph.node(input.source.node))) continue;
    visit(input.source.node);
  }
  for (const NodeId before : graph.control_inputs(id)) visit(before);
}

template <typename Visit>
void ForEachSuccessor(const Graph& graph, NodeId id, Visit visit,
                      BackEdges back_edges = BackEdges::kFollow) {
  const Node& node = graph.node(id);
  if (back_edges == BackEdges::kFollow || !IsLoopBack(node)) {
    for (uint32_t i = 0; i < node.outputs.size(); ++i) {
      for (const SlotId use : graph.uses({id, i})) visit(use.node);
    }
  }
  for (const NodeId after : graph.control_outputs(id)) visit(after);
}

}  // namespace graphport
