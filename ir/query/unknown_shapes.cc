#include "graphport/ir/query/unknown_shapes.h"

#include <algorithm>

#include "graphport/ir/query/subgraphs.h"

namespace graphport {
namespace {

bool IsUnknown(const Type* type) {
  return type == nullptr || !type->shape || !std::ranges::all_of(*type->shape, &Dim::known);
}

}  // namespace

bool HasUnknownShape(const Model& model, const Graph& graph, NodeId id) {
  const Node& node = graph.node(id);
  for (const Input& input : node.inputs) {
    if ((input.source || input.type != nullptr) && IsUnknown(graph.TypeOf(input))) return true;
  }
  if (std::ranges::any_of(node.outputs, IsUnknown, &Output::type)) return true;
  return std::ranges::any_of(SubgraphsOf(node), [&](GraphId below) {
    const Graph& subgraph = model.graph(below);
    return std::ranges::any_of(
        subgraph.nodes(), [&](NodeId inner) { return HasUnknownShape(model, subgraph, inner); });
  });
}

bool IsMarkedUnknown(const Node& node) {
  return node.attributes.Get<bool>("_is_unknown_shape").value_or(false);
}

bool IsMarkedUnknown(const Graph& graph) {
  return graph.header().attributes.Get<bool>("_graph_unknown_flag").value_or(false);
}

bool IsPartitionedByShape(const Model& model, const Graph& graph) {
  const Attributes attributes = OutermostGraph(model, graph).header().attributes;
  return attributes.Get<bool>("_dynamic_shape_partitioned").value_or(false);
}

}  // namespace graphport
