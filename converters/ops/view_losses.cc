#include "graphport/converters/ops/view_losses.h"

#include <algorithm>
#include <vector>

#include "graphport/converters/ops/attribute_values.h"
#include "graphport/converters/ops/refusal.h"

namespace graphport::ops {
namespace {

using Declared = GeSignature::DeclaredAttribute;

// The value of a lost attribute. No GE file can hold one of this kind.
constexpr AttributeReference kLost{kViewLevelLabel};
constexpr std::string_view kAdvice = "; use the ge_proto dump of this stage";

// Front ends write a data type as a `dt`, which the view drops, even where an int is declared.
bool HoldsDataType(const Declared& declared) {
  const std::string_view name = declared.name;
  return declared.kind == "type" ||
         (declared.kind == "int" && (name.ends_with("dtype") || name == "dst_type" ||
                                     name == "out_type" || name == "output_type"));
}

bool CanBeLost(const Declared& declared, const GeSignature& signature, int64_t level) {
  if (HoldsDataType(declared) || declared.kind == "types") return true;
  if (declared.kind.starts_with("string") && level >= 2) return true;
  // An empty list is dropped, but strides, pads and the like cannot have been empty.
  const bool can_be_empty =
      declared.kind == "strings" || (declared.kind == "ints" && declared.name == "axes");
  const Attribute* const fallback = signature.defaults.Find(declared.name);
  return can_be_empty && fallback != nullptr && !IsEmptyOrZero(*fallback);
}

std::vector<Declared> LostAttributes(const Node& node, const GeSignature* signature,
                                     int64_t level) {
  std::vector<Declared> lost;
  if (signature == nullptr) return lost;
  for (const Declared& declared : signature->attributes) {
    // A FrameworkOp may have had any of them in the bytes of its `node_def`.
    if (node.type == "FrameworkOp" || CanBeLost(declared, *signature, level))
      lost.push_back(declared);
  }
  // Front ends add these strings to operators with a window, which do not declare them.
  if (level >= 2 && signature->FindAttribute("strides") != nullptr &&
      signature->FindAttribute("pads") != nullptr) {
    lost.insert(lost.end(), {{"padding", "string"}, {"auto_pad", "string"}});
  }
  std::erase_if(lost, [&](const Declared& declared) { return node.attributes.Has(declared.name); });
  return lost;
}

bool HasLostPortNames(const Node& node, const GeSignature* signature) {
  if (signature == nullptr || !node.attributes.Has("_input_name_idx_value") ||
      node.attributes.Has("_input_name_idx_key")) {
    return false;
  }
  const auto ports = [&](GeSignature::Arity arity) {
    return std::ranges::count(signature->inputs, arity, &GeSignature::Port::arity);
  };
  // With a slot for every port, the order tells them apart.
  return node.inputs.size() < signature->inputs.size() &&
         ports(GeSignature::Arity::kOptional) > 1 &&
         std::ranges::count_if(node.inputs, [](const Input& input) { return !!input.source; }) >
             ports(GeSignature::Arity::kRequired);
}

// Why the node cannot be translated whatever its rule reads; empty if it can.
std::string_view LossBeyondAttributes(const Node& node, const GeSignature* signature,
                                      int64_t level) {
  if (level > 2 && node.role != Role::kOutput) return "its attributes and descriptors";
  if (node.type == "FileConstant") {
    const Type* const type = node.outputs.empty() ? nullptr : node.outputs[0].type;
    const IntSpan sizes = node.attributes.Get<IntSpan>("shape").value_or(IntSpan());
    const bool is_described = type != nullptr && type->shape && !sizes.empty() &&
                              std::ranges::equal(*type->shape, sizes, {}, &Dim::size);
    return is_described || node.attributes.Has("dtype") ? "" : "its data type";
  }
  if (node.role != Role::kOperator || level < 2) return "";
  const auto stands_for_others = [](const Output& output) {
    return output.type != nullptr && output.type->attributes.Has("_datadump_origin_output_index");
  };
  if (std::ranges::any_of(node.outputs, stands_for_others) &&
      !node.attributes.Has("_datadump_original_op_names")) {
    return "the list of the operators that were fused into it";
  }
  return HasLostPortNames(node, signature) ? "the names of its optional inputs" : "";
}

// The type of the output that such an attribute sets, if shape inference has filled that in.
AttributeValue FromDescriptor(const Declared& declared, const Node& node) {
  const std::string_view name = declared.name;
  const bool is_first = name == "dtype" || name == "type" || name == "dst_type" ||
                        name == "out_type" || name == "indice_dtype";
  const bool is_second = name == "out_idx" || name == "y2_dtype";
  const size_t index = is_first ? 0 : 1;
  const bool is_one_of_several = is_first && name != "indice_dtype" && node.outputs.size() != 1;
  if (!HoldsDataType(declared) || (!is_first && !is_second) || is_one_of_several ||
      index >= node.outputs.size() || node.outputs[index].type == nullptr) {
    return kLost;
  }
  const Type& type = *node.outputs[index].type;
  const bool is_unset = type.element == ElementType::kFloat32 &&
                        type.shape.value_or(Shape()).empty() &&
                        type.attributes.Get<bool>("origin_shape_initialized") != true;
  const bool is_element = type.element != ElementType::kUndefined &&
                          type.element != ElementType::kResource &&
                          type.element != ElementType::kVariant;
  return is_element && !is_unset ? AttributeValue(type.element) : kLost;
}

}  // namespace

void MarkViewLosses(Model& model, int level) {
  GeSignatures signatures(model.pool());
  for (const GraphId graph_id : model.graphs()) {
    Graph& graph = model.graph(graph_id);
    for (const NodeId id : graph.nodes()) {
      const Node& node = graph.node(id);
      if (node.attributes.Get<int64_t>(kViewLevelLabel) >= level) continue;
      const GeSignature* const signature = signatures.Find(OperatorType(node));
      if (!LossBeyondAttributes(node, signature, level).empty() ||
          (node.role == Role::kOperator && !LostAttributes(node, signature, level).empty())) {
        graph.SetAttribute(id, kViewLevelLabel, int64_t{level});
      }
    }
  }
}

void RefuseIfLost(const Node& node, GeSignatures& signatures) {
  Require(!node.attributes.Has(kGuessedResultLabel),
          "GE's ONNX-shaped view did not say which of its outputs the graph returns", kAdvice);
  const auto level = node.attributes.Get<int64_t>(kViewLevelLabel);
  if (!level) return;
  const std::string_view loss =
      LossBeyondAttributes(node, signatures.Find(OperatorType(node)), *level);
  Require(loss.empty(), "GE's ONNX-shaped view could not hold ", loss, kAdvice);
}

Attributes WithLostAttributes(const Node& node, const GeSignature* signature, Pool& pool) {
  Attributes attributes = node.attributes;
  const auto level = attributes.Get<int64_t>(kViewLevelLabel);
  if (!level) return attributes;
  for (const Declared& lost : LostAttributes(node, signature, *level))
    attributes = pool.With(attributes, lost.name, FromDescriptor(lost, node));
  return attributes;
}

void RefuseIfLost(const Attribute& attribute) {
  Require(attribute.As<AttributeReference>() != kLost,
          "GE's ONNX-shaped view could not hold its attribute ", attribute.name, kAdvice);
}

}  // namespace graphport::ops
