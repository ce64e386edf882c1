#include "graphport/converters/ops/rules/index_lists.h"

#include <algorithm>

#include "graphport/converters/ops/idioms.h"
#include "graphport/converters/ops/size_origins.h"

namespace graphport::ops {
namespace {

using enum ElementType;

bool IsNegative(int64_t number) { return number < 0; }

std::optional<Ints> KnownElements(const Values& lists) {
  Ints all;
  for (const Value& list : lists) {
    const std::optional<Ints> ints = list.KnownInts();
    if (!ints) return std::nullopt;
    all = Concatenated(std::move(all), *ints);
  }
  return all;
}

}  // namespace

Value SizeAlong(Builder& builder, Value x, int64_t axis) {
  if (x.has_rank() && x.dim(axis).known()) return builder.Int64(x.size(axis));
  return builder.Onnx("Gather", {ShapeOf(builder, x), builder.Int64(FrontAxis(x, axis))});
}

Value SizesBetween(Builder& builder, Value x, int64_t first, int64_t end) {
  Ints sizes;
  for (int64_t axis = first; axis < end; ++axis) sizes.push_back(x.dim(axis).size);
  if (std::ranges::none_of(sizes, IsNegative)) return builder.Int64s(sizes);
  return builder.Onnx("Slice",
                      {ShapeOf(builder, x), builder.Int64s({first}), builder.Int64s({end})});
}

Value JoinLists(Builder& builder, const Values& lists) {
  if (const std::optional<Ints> all = KnownElements(lists)) return builder.Int64s(*all);
  Values parts = lists;
  std::erase_if(parts, [](const Value& list) { return ElementCount(*list.type()) == 0; });
  return parts.size() == 1 ? parts[0] : builder.Onnx("Concat", parts, {{"axis", 0}});
}

Value PickElements(Builder& builder, const Values& lists, const Ints& places) {
  if (ElementCount(*lists[0].type()) == places.size() && places == Iota(0, std::ssize(places)))
    return lists[0];
  const std::optional<Ints> all = KnownElements(lists);
  if (!all) return builder.Onnx("Gather", {JoinLists(builder, lists), builder.Int64s(places)});
  Ints picked;
  for (const int64_t place : places) picked.push_back((*all)[place]);
  return builder.Int64s(picked);
}

Value CountTo(Builder& builder, Value count) {
  return builder.Onnx("Range", {builder.Int64(0), count, builder.Int64(1)});
}

Value AlongAxis(Builder& builder, Value list, int64_t axis, int64_t rank) {
  return Unsqueeze(builder, list, Iota(1, rank - axis));
}

Value PositionsAlong(Builder& builder, Value x, int64_t axis) {
  return AlongAxis(builder, CountTo(builder, SizeAlong(builder, x, axis)), x.Axis(axis), x.rank());
}

Value WrapNegative(Builder& builder, Value indices, Value sizes) {
  indices = Cast(builder, indices, kInt64);
  if (IsNonNegative(indices)) return indices;
  return builder.Onnx("Where", {WithNumber(builder, "Less", indices, 0),
                                builder.Onnx("Add", {indices, sizes}), indices});
}

Value IndicesFromFront(Builder& builder, Value indices, Value x, int64_t axis) {
  if (IsNonNegative(indices)) return indices;
  return WrapNegative(builder, indices, SizeAlong(builder, x, axis));
}

Value AsIndices(Builder& builder, Value indices) {
  Require(IsInteger(indices.element()), "its indices are not integers");
  return indices.element() == kInt32 ? indices : Cast(builder, indices, kInt64);
}

int64_t FrontAxis(Value x, int64_t axis) { return x.has_rank() ? x.Axis(axis) : axis; }

Ints AxesWithFirst(const Ints& first, int64_t rank) {
  Ints others = Iota(0, rank);
  std::erase_if(others, [&](int64_t axis) { return std::ranges::count(first, axis) != 0; });
  Require(first.size() + others.size() == rank, "an axis is repeated or out of range");
  return Concatenated(first, others);
}

Ints UndoPermutation(const Ints& permutation) {
  Ints inverse(permutation.size());
  for (int64_t i = 0; i < std::ssize(permutation); ++i) inverse[permutation[i]] = i;
  return inverse;
}

Value ReshapeExactly(Builder& builder, Value x, Value shape) {
  // Old opsets lack allowzero, so it is set only where it can matter.
  const std::optional<Ints> sizes = shape.KnownInts();
  const bool may_have_zero =
      sizes ? std::ranges::count(*sizes, 0) != 0 : ElementCount(*x.type()).value_or(0) == 0;
  return builder.Onnx("Reshape", {x, shape}, {{"allowzero", may_have_zero}});
}

ElementType WidenedForKernels(ElementType element) {
  if (element == kFloat16 || element == kBfloat16) return kFloat32;
  return IsInteger(element) && BitWidth(element) < 64 ? kInt64 : element;
}

ElementType IndexElement(Op& op, std::string_view attribute) {
  const ElementType element = op.Element(attribute);
  Require(element == kInt32 || element == kInt64, "its ", attribute, " is neither int32 nor int64");
  return element;
}

Value ListOperand(Op& op, std::string_view name) {
  return op.Optional(name) ? AsInt64List(op, op.In(name)) : op.Int64s(op.IntList(name));
}

std::optional<Ints> DescribedSizes(const Op& op, size_t output) {
  const Type* const descriptor = op.OutputDescriptor(output);
  if (descriptor == nullptr || descriptor->element == kUndefined) return std::nullopt;
  const std::optional<Shape> shape = op.OutType(output)->shape;
  if (!shape) return std::nullopt;
  Ints sizes;
  for (const Dim& dim : *shape) sizes.push_back(dim.known() ? dim.size : -1);
  return sizes;
}

Value ShapeOperand(Op& op, std::string_view name) {
  const Value given = op.Optional(name);
  const std::optional<Ints> sizes = given && given.is_absent() ? DescribedSizes(op) : std::nullopt;
  return sizes && std::ranges::none_of(*sizes, IsNegative) ? op.Int64s(*sizes)
                                                           : ListOperand(op, name);
}

}  // namespace graphport::ops
