#include "graphport/passes/control_flow/conditions.h"

#include <algorithm>
#include <array>

#include "absl/strings/str_cat.h"

namespace graphport::control_flow {
namespace {

using enum ElementType;

// In the numbering of GE's attributes.
constexpr int64_t kGeInt64 = 9;
constexpr int64_t kGeBool = 12;

constexpr auto kElementWise = std::to_array<std::string_view>(
    {"Cast", "Equal", "Greater", "GreaterEqual", "Identity", "Less", "LessEqual", "LogicalAnd",
     "LogicalNot", "LogicalOr", "NotEqual"});

bool HasDimensions(const Type* type) {
  return type != nullptr && type->shape && !type->shape->empty();
}

ValueId Flattened(NodeMaker& maker, Graph& graph, ValueId flags, int32_t size,
                  std::string_view prefix) {
  const ValueId shape = maker.Constant(graph, absl::StrCat(prefix, "/shape"), size, true);
  return maker.Compute(graph, "Reshape", absl::StrCat(prefix, "/Reshape"), {flags, shape},
                       maker.Descriptor(kBool, {size}));
}

ValueId IsNonZero(NodeMaker& maker, Graph& graph, ValueId value, std::string_view name) {
  const Type* const type = graph.output(value).type;
  Type flags = type != nullptr ? *type : Type{.layout = "ND"};
  flags.element = kBool;
  flags.attributes = graph.pool().Without(flags.attributes, "origin_data_type");
  const ValueId cast = maker.Compute(graph, "Cast", name, {value}, graph.pool().Intern(flags));
  graph.SetAttribute(cast.node, "dst_type", kGeBool);
  return cast;
}

}  // namespace

bool HasStatedType(const Graph& graph, ValueId value) {
  const Type* const type = graph.output(value).type;
  if (type == nullptr || type->element == kUndefined) return false;
  return graph.node(value.node).role != Role::kOperator || type->element != kFloat32 ||
         HasDimensions(type);
}

bool IsKnownScalar(const Graph& graph, ValueId value) {
  if (!HasStatedType(graph, value)) return false;
  const std::optional<Shape> shape = graph.output(value).type->shape;
  if (!shape || !shape->empty()) return false;
  const Node& node = graph.node(value.node);
  return std::ranges::count(kElementWise, OperatorType(node)) == 0 ||
         std::ranges::none_of(node.inputs, [&](const Input& input) {
           return input.source && HasDimensions(graph.output(input.source).type);
         });
}

bool MayHaveOneElement(const Type* type) {
  return !HasDimensions(type) || std::ranges::all_of(*type->shape, [](const Dim& dim) {
    return dim.size == 1 || !dim.known();
  });
}

ValueId FirstElement(NodeMaker& maker, Graph& graph, ValueId predicate, std::string_view prefix) {
  // GE's own graphs describe the comparison of two matrices as a scalar, and test that one element.
  const Type* const type = graph.output(predicate).type;
  const bool is_called_scalar = type != nullptr && type->shape && type->shape->empty();
  const ValueId list =
      Flattened(maker, graph, predicate, is_called_scalar ? Dim::kUnknown : 1, prefix);
  const ValueId zero = maker.Constant(graph, absl::StrCat(prefix, "/zero"), 0);
  return maker.Compute(graph, "GatherV2", absl::StrCat(prefix, "/GatherV2"), {list, zero, zero},
                       maker.Descriptor(kBool));
}

ValueId TruthOf(NodeMaker& maker, Graph& graph, ValueId condition, std::string_view prefix) {
  const auto named = [&](std::string_view suffix) { return absl::StrCat(prefix, "/", suffix); };
  const Type* const type = graph.output(condition).type;
  if (IsKnownScalar(graph, condition))
    return type->element == kBool ? condition : IsNonZero(maker, graph, condition, named("Cast"));

  const ValueId size =
      maker.Compute(graph, "Size", named("Size"), {condition}, maker.Descriptor(kInt64));
  graph.SetAttribute(size.node, "dtype", kGeInt64);
  const ValueId has_elements = IsNonZero(maker, graph, size, named("has_elements"));
  if (HasDimensions(type)) return has_elements;

  // The rank decides only at run time: has_elements && (rank != 0 || any element != 0).
  const Type* const flag = maker.Descriptor(kBool);
  const ValueId rank =
      maker.Compute(graph, "Rank", named("Rank"), {condition}, maker.Descriptor(kInt32));
  const ValueId has_rank = IsNonZero(maker, graph, rank, named("has_rank"));
  const ValueId list = Flattened(maker, graph, IsNonZero(maker, graph, condition, named("Cast")),
                                 Dim::kUnknown, prefix);
  const ValueId axes = maker.Constant(graph, named("axes"), 0, true);
  const ValueId any = maker.Compute(graph, "ReduceAny", named("ReduceAny"), {list, axes}, flag);
  const ValueId either =
      maker.Compute(graph, "LogicalOr", named("LogicalOr"), {has_rank, any}, flag);
  return maker.Compute(graph, "LogicalAnd", named("LogicalAnd"), {has_elements, either}, flag);
}

}  // namespace graphport::control_flow
