#include "graphport/ir/query/constants.h"

#include "graphport/ir/query/dataflow.h"

namespace graphport {
namespace {

bool IsBoundary(const Node& node) {
  return node.role == Role::kInput || node.role == Role::kCapture;
}

// A While's condition sees what the body hands on, so the body decides for both.
bool ChangesInLoop(const Model& model, const Graph& graph, NodeId id) {
  const Node* const owner = OwnerOf(model, graph);
  if (owner == nullptr || graph.node(id).role == Role::kCapture || !IsLoop(*owner)) return false;
  const Graph* const body = IsWhile(*owner) ? SubgraphAt(model, *owner, 1) : nullptr;
  const std::optional<uint32_t> slot = OwnerInputOf(model, graph, id);
  if (body == nullptr || !slot) return true;
  if (body == &graph) return IsVaryingLoopInput(model, graph, id);
  for (const NodeRef input : InputsBoundTo(model, *owner, *slot)) {
    if (input.graph == body->id()) return IsVaryingLoopInput(model, *body, input.node);
  }
  return true;
}

}  // namespace

bool IsConstant(const Node& node) {
  if (node.role == Role::kConstant) return node.type != "FileConstant";
  return node.dialect.empty() && node.type == "Constant";
}

std::optional<NodeRef> ConstantBehind(const Model& model, const Graph& graph, ValueId value) {
  const Graph* at = &graph;
  // Only a cycle of Enters outlasts the nodes of a graph.
  for (size_t steps = 0; value && steps <= at->node_count(); ++steps) {
    const Node& node = at->node(value.node);
    if (IsConstant(node)) return NodeRef{at->id(), value.node};
    if (IsEnter(node) && !node.inputs.empty() && node.attributes.Get<bool>("is_constant") == true) {
      value = node.inputs[0].source;
      continue;
    }
    if (!IsBoundary(node) || ChangesInLoop(model, *at, value.node)) break;
    const std::optional<ValueRef> outer = OuterSourceOf(model, *at, value.node);
    if (!outer) break;
    at = &model.graph(outer->graph);
    value = outer->value;
    steps = 0;
  }
  return std::nullopt;
}

std::optional<NodeRef> OuterProducerOf(const Model& model, const Graph& graph, NodeId id) {
  NodeRef at{graph.id(), id};
  while (IsBoundary(model.graph(at.graph).node(at.node))) {
    const Node* const owner = OwnerOf(model, model.graph(at.graph));
    if (owner == nullptr || IsWhile(*owner)) break;
    const std::optional<ValueRef> outer = OuterSourceOf(model, model.graph(at.graph), at.node);
    if (!outer) return std::nullopt;
    at = {outer->graph, outer->value.node};
  }
  return at;
}

}  // namespace graphport
