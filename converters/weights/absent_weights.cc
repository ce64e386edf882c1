#include "graphport/converters/weights/absent_weights.h"

#include <vector>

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
  graph.RemoveAttribute(id, graph.node(id).type == "FileConstant" ? kFileValue : kValue);
  // The output's descriptor is now all that says what the constant was.
  const absl::Span<const Output> outputs = graph.node(id).outputs;
  const auto agrees = [&](const Type* type) {
    return type != nullptr && type->element == tensor->type->element &&
           type->shape == tensor->type->shape;
  };
  if (outputs.size() == 1 && !agrees(outputs[0].type)) graph.SetType(ValueId{id, 0}, tensor->type);
}

// Makes the node an input of the root graph, or a capture of one.
absl::Status MakeInput(Model& model, Graph* graph, NodeId id, const Type* type) {
  const std::string_view name = graph->output({id, 0}).name;
  const Graph& home = *graph;
  const NodeId constant = id;
  graph->SetAttributes(id, {});
  graph->SetType(ValueId{id, 0}, type);
  if (graph != &model.root()) std::erase(graph->header().listed_inputs, id);
  for (; graph->owner_graph() != kNoGraph; graph = &model.graph(graph->owner_graph())) {
    Graph& outer = model.graph(graph->owner_graph());
    const NodeId owner = graph->owner_node();
    const auto slot = static_cast<uint32_t>(outer.node(owner).inputs.size());
    graph->SetOperator(id, "", kOnnxCapture, Role::kCapture);
    graph->SetAttribute(id, kParentIndex, int64_t{slot});
    id = outer.AddNode({.output_count = 1});
    outer.SetType(ValueId{id, 0}, type);
    outer.Rename(ValueId{id, 0}, name);
    outer.ResizeInputs(owner, slot + 1);
    outer.SetCaptureCount(owner, outer.node(owner).capture_count + 1);
    outer.Connect({id, 0}, {owner, slot});
  }
  if (graph != &model.root() || graph->header().family != Family::kOnnx) {
    return ErrorAt(home, constant, "an absent weight cannot become an input from here");
  }
  graph->SetOperator(id, "", kOnnxInput, Role::kInput);
  graph->header().listed_inputs.push_back(id);
  return absl::OkStatus();
}

}  // namespace

void StripWeights(Model& model) {
  for (const GraphId graph_id : model.graphs()) {
    Graph& graph = model.graph(graph_id);
    for (const NodeId id : graph.nodes()) {
      const Node& node = graph.node(id);
      if (node.family() == Family::kGe) {
        StripGe(graph, id);
      } else if (HoldsOnnxValue(node)) {
        StripOnnx(graph, id);
      }
    }
  }
}

absl::StatusOr<size_t> TurnAbsentWeightsIntoInputs(Model& model) {
  size_t count = 0;
  for (const GraphId graph_id : model.graphs()) {
    Graph& graph = model.graph(graph_id);
    for (const NodeId id : graph.nodes()) {
      const Node& node = graph.node(id);
      if (node.family() != Family::kOnnx || !HoldsOnnxValue(node) || node.outputs.size() != 1)
        continue;
      const Tensor* const tensor = node.attributes.Get<const Tensor*>(kValue).value_or(nullptr);
      if (tensor == nullptr || !tensor->payload.absent()) continue;
      ++count;
      if (node.role == Role::kInput) {
        graph.RemoveAttribute(id, kValue);
      } else if (const absl::Status status = MakeInput(model, &graph, id, tensor->type);
                 !status.ok()) {
        return status;
      }
    }
  }
  // Before IR version 4 the constants were listed already.
  std::vector<bool> is_listed(model.root().id_limit());
  std::erase_if(model.root().header().listed_inputs, [&](NodeId id) {
    const bool was_listed = is_listed[IndexOf(id)];
    is_listed[IndexOf(id)] = true;
    return count != 0 && was_listed;
  });
  return count;
}

}  // namespace graphport
