#include "graphport/tools/tuning/labels.h"

#include <algorithm>
#include <optional>

#include "absl/container/flat_hash_set.h"
#include "graphport/tools/tuning/part.h"

namespace graphport::tuning {
namespace {

// Of the strings in one of GE's attributes.
std::optional<LabelKind> KindOf(std::string_view attribute) {
  if (attribute == kPeerName || attribute == kAliasNames || attribute == "_next_iteration_node")
    return LabelKind::kNode;
  if (attribute == kProducerName || attribute == kProducerType ||
      attribute == "_datadump_original_op_names")
    return LabelKind::kProvenance;
  return std::nullopt;
}

// It leaves alone what does not change, which so keeps its spelling.
class GraphRelabeller {
 public:
  GraphRelabeller(Graph& graph, Relabeller relabel)
      : graph_(graph), pool_(graph.pool()), relabel_(relabel) {}

  void Run() {
    GraphHeader& header = graph_.header();
    if (!header.is_function) header.name = New(LabelKind::kGraph, header.name);
    for (const NodeId id : graph_.nodes()) {
      const Node& node = graph_.node(id);
      // ONNX knows its inputs and initializers by their values.
      const bool is_named = node.family() == Family::kGe || node.role == Role::kOperator;
      const std::string_view name = New(is_named ? LabelKind::kNode : LabelKind::kValue, node.name);
      if (name != node.name) graph_.Rename(id, name);
      for (uint32_t i = 0; i < node.inputs.size(); ++i) RelabelPort(SlotId{id, i}, node.inputs[i]);
      for (uint32_t i = 0; i < node.outputs.size(); ++i)
        RelabelPort(ValueId{id, i}, node.outputs[i]);
      for (const Attribute* attribute : node.attributes) RelabelAttribute(id, *attribute);
    }
  }

 private:
  std::string_view New(LabelKind kind, std::string_view label) {
    return label.empty() ? label : relabel_(kind, label);
  }

  template <typename Port>
  void RelabelPort(PortId<Port> id, const Port& port) {
    if (const std::string_view name = New(LabelKind::kValue, port.name); name != port.name)
      graph_.Rename(id, name);
    if (const Type* const type = NewType(port.type); type != port.type) graph_.SetType(id, type);
  }

  const Type* NewType(const Type* type) {
    if (type == nullptr) return type;
    Type copy = *type;
    copy.contained = NewType(type->contained);
    const Shape shape = type->shape.value_or(Shape());
    std::vector<Dim> dims(shape.begin(), shape.end());
    for (Dim& dim : dims) dim.name = New(LabelKind::kSize, dim.name);
    if (copy.contained == type->contained && std::ranges::equal(dims, shape)) return type;
    if (copy.shape) copy.shape = dims;
    copy.spelled_exactly = false;
    return pool_.Intern(copy);
  }

  void RelabelAttribute(NodeId id, const Attribute& attribute) {
    const Node& node = graph_.node(id);
    if (const auto tensor = attribute.As<const Tensor*>(); tensor && !(*tensor)->name.empty()) {
      Tensor copy = **tensor;
      copy.name =
          New(node.role == Role::kOperator ? LabelKind::kTensor : LabelKind::kValue, copy.name);
      const Attribute renamed{attribute.name, static_cast<const Tensor*>(pool_.New(copy)),
                              attribute.spelling};
      graph_.SetAttributes(id, pool_.With(node.attributes, pool_.New(renamed)));
    }
    const std::optional<LabelKind> kind =
        node.family() == Family::kGe ? KindOf(attribute.name) : std::nullopt;
    if (!kind) return;
    if (const auto label = attribute.As<std::string_view>()) {
      if (const std::string_view name = New(*kind, *label); name != *label)
        graph_.SetAttribute(id, attribute.name, name);
    } else if (const auto labels = attribute.As<StringSpan>()) {
      std::vector<std::string_view> names;
      for (const std::string_view item : *labels) names.push_back(New(*kind, item));
      if (!std::ranges::equal(names, *labels))
        graph_.SetAttribute(id, attribute.name, StringSpan(names));
    }
  }

  Graph& graph_;
  Pool& pool_;
  Relabeller relabel_;
};

}  // namespace

std::vector<std::string_view> SizeNames(const Model& model) {
  std::vector<std::string_view> names = {""};
  absl::flat_hash_set<std::string_view> seen = {""};
  const auto add = [&](const Type* type) {
    for (; type != nullptr; type = type->contained) {
      for (const Dim& dim : type->shape.value_or(Shape())) {
        if (!dim.name.empty() && seen.insert(dim.name).second) names.push_back(dim.name);
      }
    }
  };
  for (const GraphId graph_id : model.graphs()) {
    const Graph& graph = model.graph(graph_id);
    for (const NodeId id : graph.nodes()) {
      for (const Input& input : graph.node(id).inputs) add(input.type);
      for (const Output& output : graph.node(id).outputs) add(output.type);
    }
  }
  return names;
}

void Relabel(Model& model, Relabeller relabel) {
  for (const GraphId id : model.graphs()) GraphRelabeller(model.graph(id), relabel).Run();
}

}  // namespace graphport::tuning
