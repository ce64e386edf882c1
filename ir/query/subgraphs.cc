#include "graphport/ir/query/subgraphs.h"

#include <algorithm>
#include <utility>

#include "graphport/ir/boundary.h"
#include "graphport/ir/query/unknown_shapes.h"

namespace graphport {
namespace {

std::optional<uint32_t> IfBelow(int64_t index, size_t count) {
  if (index < 0 || std::cmp_greater_equal(index, count)) return std::nullopt;
  return static_cast<uint32_t>(index);
}

std::optional<int64_t> DescriptorBinding(const Graph& graph, const Input& result) {
  const Type* const type = graph.TypeOf(result);
  return type != nullptr ? type->attributes.Get<int64_t>(kParentIndex) : std::nullopt;
}

std::optional<int64_t> ReturnIndexOf(const Node& node) {
  return node.inputs.empty() ? std::nullopt : node.attributes.Get<int64_t>(kReturnIndex);
}

bool SharesMemoryWithOwner(const Model& model, const Graph& graph) {
  const Node* const owner = OwnerOf(model, graph);
  if (owner == nullptr) return false;
  const Graph& outer = model.graph(graph.owner_graph());
  return !IsMarkedUnknown(*owner) || (outer.owner_graph() != kNoGraph && !IsMarkedUnknown(outer));
}

}  // namespace

bool IsWhile(const Node& node) {
  const std::string_view type = OperatorType(node);
  return node.family() == Family::kGe &&
         (type == "While" || type == "_While" || type == "StatelessWhile");
}

bool IsLoop(const Node& node) {
  if (node.family() == Family::kGe) return IsWhile(node) || OperatorType(node) == "For";
  return node.dialect.empty() && (node.type == "Loop" || node.type == "Scan");
}

uint32_t SteeringInputCount(const Node& owner) {
  if (owner.family() != Family::kGe) return 0;
  const std::string_view type = OperatorType(owner);
  if (type == "For") return 3;
  const bool is_conditional = type == "If" || type == "_If" || type == "StatelessIf" ||
                              type == "Case" || type == "StatelessCase";
  return is_conditional ? 1 : 0;
}

std::vector<GraphId> SubgraphsOf(const Node& node) {
  std::vector<GraphId> graphs;
  for (const Subgraph& subgraph : node.subgraphs) {
    if (subgraph.id != kNoGraph) graphs.push_back(subgraph.id);
  }
  return graphs;
}

const Graph* SubgraphAt(const Model& model, const Node& node, size_t position) {
  const GraphId id = position < node.subgraphs.size() ? node.subgraphs[position].id : kNoGraph;
  return model.contains(id) ? &model.graph(id) : nullptr;
}

const Node* OwnerOf(const Model& model, const Graph& graph) {
  if (!model.contains(graph.owner_graph())) return nullptr;
  const Graph& outer = model.graph(graph.owner_graph());
  return outer.contains(graph.owner_node()) ? &outer.node(graph.owner_node()) : nullptr;
}

const Graph& OutermostGraph(const Model& model, const Graph& graph) {
  const Graph* outermost = &graph;
  while (model.contains(outermost->owner_graph())) {
    outermost = &model.graph(outermost->owner_graph());
  }
  return *outermost;
}

int64_t OwnerInputForArgument(const Node& owner, int64_t index) {
  if (index < 0 || index > INT32_MAX) return -1;
  // The first argument of a For's body is the counter, which stands for three inputs.
  if (owner.family() == Family::kGe && OperatorType(owner) == "For")
    return index == 0 ? 0 : index + 2;
  return index + SteeringInputCount(owner);
}

std::optional<uint32_t> OwnerInputOf(const Model& model, const Graph& graph, NodeId id) {
  const Node& node = graph.node(id);
  if (node.role != (node.family() == Family::kGe ? Role::kInput : Role::kCapture)) {
    return std::nullopt;
  }
  const Node* const owner = OwnerOf(model, graph);
  if (owner == nullptr) return std::nullopt;
  const int64_t implied =
      OwnerInputForArgument(*owner, node.attributes.Get<int64_t>("index").value_or(-1));
  return IfBelow(node.attributes.Get<int64_t>(kParentIndex).value_or(implied),
                 owner->inputs.size());
}

std::vector<SlotId> ResultSlotsOf(const Graph& graph) {
  std::vector<SlotId> slots;
  if (const NodeId list = OutputNodeOf(graph); list != kNoNode) {
    slots.resize(graph.node(list).inputs.size());
    for (uint32_t i = 0; i < slots.size(); ++i) slots[i] = {list, i};
  } else if (graph.header().listed_outputs.empty()) {
    for (const NodeId id : graph.nodes()) {
      if (ReturnIndexOf(graph.node(id))) slots.push_back({id, 0});
    }
    std::ranges::stable_sort(slots, {},
                             [&](SlotId slot) { return ReturnIndexOf(graph.node(slot.node)); });
  }
  return slots;
}

std::optional<int64_t> StoredBindingOf(const Graph& graph, SlotId result) {
  const Node& node = graph.node(result.node);
  if (node.role != Role::kOutput && node.attributes.Has(kParentIndex))
    return node.attributes.Get<int64_t>(kParentIndex);
  return DescriptorBinding(graph, graph.input(result));
}

std::optional<uint32_t> OwnerOutputOf(const Model& model, const Graph& graph, SlotId result) {
  const Node* const owner = OwnerOf(model, graph);
  const Node& node = graph.node(result.node);
  const std::optional<int64_t> position =
      node.role == Role::kOutput ? result.index : ReturnIndexOf(node);
  if (owner == nullptr || !position) return std::nullopt;
  if (owner->family() == Family::kOnnx) {
    return IsLoop(*owner) ? std::nullopt : IfBelow(result.index, owner->outputs.size());
  }
  if (IsWhile(*owner) && owner->subgraphs.front().id == graph.id()) return std::nullopt;
  return IfBelow(StoredBindingOf(graph, result).value_or(*position), owner->outputs.size());
}

std::optional<ValueRef> OuterSourceOf(const Model& model, const Graph& graph, NodeId id) {
  const std::optional<uint32_t> slot = OwnerInputOf(model, graph, id);
  if (!slot) return std::nullopt;
  const ValueId source = OwnerOf(model, graph)->inputs[*slot].source;
  if (!source) return std::nullopt;
  return ValueRef{graph.owner_graph(), source};
}

bool IsSubgraphInput(const Model& model, const Graph& graph, NodeId id) {
  const Node& node = graph.node(id);
  // A return node keeps the number of an output under the same name.
  return node.attributes.Has(kParentIndex) && !node.attributes.Has(kReturnIndex) &&
         SharesMemoryWithOwner(model, graph);
}

bool IsSubgraphOutput(const Model& model, const Graph& graph, NodeId id) {
  const Node& node = graph.node(id);
  const auto is_bound = [&](const Input& input) {
    return DescriptorBinding(graph, input).has_value();
  };
  return node.role == Role::kOutput && std::ranges::any_of(node.inputs, is_bound) &&
         SharesMemoryWithOwner(model, graph);
}

bool IsVaryingLoopInput(const Model& model, const Graph& graph, NodeId id) {
  const std::optional<uint32_t> slot = OwnerInputOf(model, graph, id);
  if (!slot || !IsWhile(*OwnerOf(model, graph))) return false;
  if (graph.node(id).outputs.empty()) return true;
  for (const SlotId use : graph.uses({id, 0})) {
    if (OwnerOutputOf(model, graph, use) == slot) return false;
  }
  return true;
}

std::vector<NodeRef> InputsBoundTo(const Model& model, const Node& owner, uint32_t input) {
  std::vector<NodeRef> found;
  for (const GraphId id : SubgraphsOf(owner)) {
    const Graph& graph = model.graph(id);
    for (const NodeId node : graph.nodes()) {
      if (OwnerInputOf(model, graph, node) == input) found.push_back({id, node});
    }
  }
  return found;
}

std::vector<NodeRef> SubgraphOutputsOf(const Model& model, const Node& owner) {
  std::vector<NodeRef> found;
  for (const GraphId id : SubgraphsOf(owner)) {
    const Graph& graph = model.graph(id);
    for (const NodeId node : graph.nodes()) {
      if (IsSubgraphOutput(model, graph, node)) found.push_back({id, node});
    }
  }
  return found;
}

}  // namespace graphport
