#include "graphport/passes/cleanup/captures.h"

#include <utility>
#include <vector>

#include "graphport/ir/boundary.h"

namespace graphport {

bool RemoveUnusedCaptures(Model& model, Graph& graph, NodeId id) {
  const Node& owner = graph.node(id);
  if (owner.capture_count == 0) return false;
  std::vector<std::vector<std::pair<Graph*, NodeId>>> readers(owner.inputs.size());
  for (const Subgraph& subgraph : owner.subgraphs) {
    if (!model.contains(subgraph.id)) continue;
    Graph& inner = model.graph(subgraph.id);
    for (const NodeId capture : inner.nodes()) {
      const Node& node = inner.node(capture);
      if (node.role != Role::kCapture) continue;
      readers[node.attributes.Get<int64_t>(kParentIndex).value_or(0)].emplace_back(&inner, capture);
    }
  }
  const uint32_t first = owner.operand_count();
  uint32_t end = first;
  for (uint32_t slot = first; slot < owner.inputs.size(); ++slot) {
    if (readers[slot].empty()) continue;
    if (slot != end) {
      graph.Connect(owner.inputs[slot].source, {id, end});
      for (const auto& [inner, capture] : readers[slot])
        inner->SetAttribute(capture, kParentIndex, int64_t{end});
    }
    ++end;
  }
  if (end == owner.inputs.size()) return false;
  graph.ResizeInputs(id, end);
  graph.SetCaptureCount(id, end - first);
  return true;
}

ValueId CapturedValue(const Model& model, const Graph& graph, NodeId capture) {
  const Node& owner = model.graph(graph.owner_graph()).node(graph.owner_node());
  return owner.inputs[graph.node(capture).attributes.Get<int64_t>(kParentIndex).value_or(0)].source;
}

}  // namespace graphport
