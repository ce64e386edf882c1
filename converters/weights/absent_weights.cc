#include "graphport/converters/weights/absent_weights.h"

#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/status/status_macros.h"
#include "graphport/converters/ge/external_constants.h"
#include "graphport/ir/boundary.h"
#include "graphport/ir/finding.h"

namespace graphport {
namespace {

bool IsWeight(const Type& type) {
  constexpr int64_t kLongestList = 32;
  const bool is_index = type.element == ElementType::kInt32 || type.element == ElementType::kInt64;
  const bool is_scalar = type.shape && type.shape->empty();
  return !is_scalar && ElementCount(type).value_or(INT64_MAX) > (is_index ? kLongestList : 0);
}

bool HoldsOnnxValue(const Node& node) {
  return node.role == Role::kConstant || node.role == Role::kInput ||
         (node.dialect.empty() && node.type == "Constant");
}

// The type of the dense tensor that one of an ONNX constant's attributes stands for.
const Type* DenseTypeOf(const Attribute& attribute, Pool& pool) {
  if (const auto tensor = attribute.As<const Tensor*>()) return (*tensor)->type;
  if (const auto sparse = attribute.As<const SparseTensor*>()) {
    return pool.TensorType((*sparse)->values->type->element, (*sparse)->dims);
  }
  if (const auto floats = attribute.As<FloatSpan>()) {
    return pool.TensorType(ElementType::kFloat32, IntSpan{std::ssize(*floats)});
  }
  if (const auto ints = attribute.As<IntSpan>()) {
    return pool.TensorType(ElementType::kInt64, IntSpan{std::ssize(*ints)});
  }
  return nullptr;
}

void StripOnnx(Graph& graph, NodeId id) {
  for (const Attribute* attribute : graph.node(id).attributes) {
    const Type* const type = DenseTypeOf(*attribute, graph.pool());
    if (type == nullptr || !IsWeight(*type)) continue;
    graph.RemoveAttribute(id, attribute->name);
    graph.SetAttribute(id, kValue, graph.pool().NewTensor(type, {}));
  }
}

void StripGe(Graph& graph, NodeId id) {
  const Tensor* const tensor = ConstantOf(graph.node(id));
  if (tensor == nullptr || !(IsWeight(*tensor->type) || tensor->payload.absent())) return;
  ge_io::RemoveContent(graph, id);
  // The output's descriptor is now all that says what the constant was.
  const absl::Span<const Output> outputs = graph.node(id).outputs;
  const auto agrees = [&](const Type* type) {
    return type != nullptr && type->element == tensor->type->element &&
           type->shape == tensor->type->shape;
  };
  if (outputs.size() == 1 && !agrees(outputs[0].type)) graph.SetType(ValueId{id, 0}, tensor->type);
}

// Whether a value can be passed down to this graph from the inputs of an ONNX root.
bool CanTakeInputs(const Model& model, const Graph* graph) {
  while (graph->header().family == Family::kOnnx && graph->owner_graph() != kNoGraph) {
    graph = &model.graph(graph->owner_graph());
  }
  return graph == &model.root() && model.family() == Family::kOnnx;
}

// Makes nodes with one output inputs of the root graph, or captures of new ones. They move together
// because giving an owner more slots copies those that it has.
void MakeInputs(Model& model, Graph* graph, std::vector<NodeId> nodes) {
  for (; graph->owner_graph() != kNoGraph; graph = &model.graph(graph->owner_graph())) {
    Graph& outer = model.graph(graph->owner_graph());
    const NodeId owner = graph->owner_node();
    auto slot = static_cast<uint32_t>(outer.node(owner).inputs.size());
    outer.ResizeInputs(owner, slot + nodes.size());
    outer.SetCaptureCount(owner, outer.node(owner).capture_count + nodes.size());
    for (NodeId& id : nodes) {
      graph->SetOperator(id, "", kOnnxCapture, Role::kCapture);
      graph->SetAttribute(id, kParentIndex, int64_t{slot});
      const Output& inner = graph->output({id, 0});
      id = outer.AddNode({.output_count = 1});
      outer.SetType(ValueId{id, 0}, inner.type);
      outer.Rename(ValueId{id, 0}, inner.name);
      outer.Connect({id, 0}, {owner, slot++});
    }
  }
  for (const NodeId id : nodes) {
    graph->SetOperator(id, "", kOnnxInput, Role::kInput);
    graph->header().listed_inputs.push_back(id);
  }
}

// Null unless the node is an ONNX constant, or an input's default, without values.
const Tensor* AbsentTensorOf(const Node& node) {
  if (node.family() != Family::kOnnx || !HoldsOnnxValue(node) || node.outputs.size() != 1) {
    return nullptr;
  }
  const Tensor* const tensor = node.attributes.Get<const Tensor*>(kValue).value_or(nullptr);
  return tensor != nullptr && tensor->payload.absent() ? tensor : nullptr;
}

absl::StatusOr<size_t> TurnIntoInputs(Model& model, Graph& graph) {
  size_t defaults = 0;
  std::vector<NodeId> constants;
  for (const NodeId id : graph.nodes()) {
    const Tensor* const tensor = AbsentTensorOf(graph.node(id));
    if (tensor == nullptr) continue;
    if (graph.node(id).role == Role::kInput) {
      graph.RemoveAttribute(id, kValue);
      ++defaults;
      continue;
    }
    graph.SetAttributes(id, {});
    graph.SetType(ValueId{id, 0}, tensor->type);
    constants.push_back(id);
  }
  if (constants.empty()) return defaults;
  if (!CanTakeInputs(model, &graph)) {
    return ErrorAt(graph, constants.front(), "an absent weight cannot become an input from here");
  }
  // Before IR version 4 the constants are listed already. In the root they keep their place.
  absl::flat_hash_set<NodeId> listed(graph.header().listed_inputs.begin(),
                                     graph.header().listed_inputs.end());
  const size_t count = defaults + constants.size();
  if (&graph == &model.root()) {
    for (const NodeId id : constants) {
      if (listed.contains(id)) graph.SetOperator(id, "", kOnnxInput, Role::kInput);
    }
    std::erase_if(constants, [&](NodeId id) { return listed.contains(id); });
  } else {
    for (const NodeId id : constants) listed.erase(id);
    std::erase_if(graph.header().listed_inputs, [&](NodeId id) { return !listed.contains(id); });
  }
  MakeInputs(model, &graph, std::move(constants));
  return count;
}

}  // namespace

void StripWeights(Model& model) {
  for (const GraphId graph_id : model.graphs()) {
    Graph& graph = model.graph(graph_id);
    const bool can_take_inputs = CanTakeInputs(model, &graph);
    for (const NodeId id : graph.nodes()) {
      const Node& node = graph.node(id);
      if (node.family() == Family::kGe) {
        StripGe(graph, id);
      } else if (can_take_inputs && HoldsOnnxValue(node)) {
        StripOnnx(graph, id);
      }
    }
  }
}

absl::StatusOr<size_t> TurnAbsentWeightsIntoInputs(Model& model) {
  size_t total = 0;
  for (const GraphId id : model.graphs()) {
    ABSL_ASSIGN_OR_RETURN(const size_t count, TurnIntoInputs(model, model.graph(id)));
    total += count;
  }
  return total;
}

}  // namespace graphport
