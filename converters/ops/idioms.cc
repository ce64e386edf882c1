#include "graphport/converters/ops/idioms.h"

#include <algorithm>

namespace graphport::ops {
namespace {

std::optional<Ints> ShortConstant(Value value) {
  constexpr int64_t kLongest = 64;
  const bool is_short =
      IsInteger(value.element()) && ElementCount(*value.type()).value_or(INT64_MAX) <= kLongest;
  return is_short ? value.KnownInts() : std::nullopt;
}

}  // namespace

Ints Iota(int64_t first, int64_t end) {
  Ints values;
  for (int64_t value = first; value < end; ++value) values.push_back(value);
  return values;
}

Ints Concatenated(Ints first, const Ints& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

bool AllEqual(const Ints& values, int64_t value) {
  return std::ranges::count(values, value) == values.size();
}

Value Cast(Builder& builder, Value value, ElementType element) {
  if (value.element() == element) return value;
  if (const std::optional<Ints> ints =
          value.element() != ElementType::kUint64 ? ShortConstant(value) : std::nullopt) {
    if (EncodeNumbers(*ints, element, builder.pool()))
      return builder.Constant(*ints, element, value.sizes());
  }
  return builder.Onnx("Cast", {value}, {{"to", element}});
}

Value Transpose(Builder& builder, Value value, const Ints& permutation) {
  if (permutation == Iota(0, std::ssize(permutation))) return value;
  return builder.Onnx("Transpose", {value}, {{"perm", permutation}});
}

Value Squeeze(Builder& builder, Value value, const Ints& axes) {
  return axes.empty() ? value : builder.Onnx("Squeeze", {value, builder.Int64s(axes)});
}

Value Unsqueeze(Builder& builder, Value value, const Ints& axes) {
  return axes.empty() ? value : builder.Onnx("Unsqueeze", {value, builder.Int64s(axes)});
}

Value Reshape(Builder& builder, Value value, const Ints& sizes) {
  return builder.Onnx("Reshape", {value, builder.Int64s(sizes)});
}

Value ReshapeLike(Builder& builder, Value value, Value like) {
  // Without allowzero, which old opsets lack, a size of 0 would be copied from `value`.
  const bool may_be_empty = ElementCount(*like.type()).value_or(0) == 0;
  return builder.Onnx("Reshape", {value, ShapeOf(builder, like)}, {{"allowzero", may_be_empty}});
}

Value ShapeOf(Builder& builder, Value value) {
  return value.is_static() ? builder.Int64s(value.sizes()) : builder.Onnx("Shape", {value});
}

Value AsInt64List(Builder& builder, Value value) {
  const bool is_list = value.has_rank() && value.rank() == 1;
  if (is_list && value.element() == ElementType::kInt64) return value;
  if (const std::optional<Ints> ints = ShortConstant(value)) return builder.Int64s(*ints);
  value = Cast(builder, value, ElementType::kInt64);
  return is_list ? value : Reshape(builder, value, {-1});
}

Value AsScalar(Builder& builder, Value value) {
  if (value.has_rank() && value.rank() == 0) return value;
  const Tensor* const tensor = ElementCount(*value.type()) == 1 ? value.constant() : nullptr;
  if (tensor == nullptr) return Reshape(builder, value, {});
  return builder.Constant(builder.pool().NewTensor(
      builder.pool().TensorType(value.element(), Shape()), tensor->payload));
}

Value WithNumber(Builder& builder, std::string_view type, Value value, double number) {
  return builder.Onnx(type, {value, builder.Scalar(number, value.element())});
}

Ints LayoutPermutation(std::string_view from, std::string_view to) {
  Require(std::ranges::is_permutation(from, to), "the layout ", from, " is not supported here");
  Ints permutation;
  for (const char axis : to) permutation.push_back(static_cast<int64_t>(from.find(axis)));
  return permutation;
}

Value Relayout(Builder& builder, Value value, std::string_view from, std::string_view to) {
  Require(!value.has_rank() || value.rank() == from.size(), "a tensor of rank ",
          value.has_rank() ? value.rank() : 0, " cannot have the layout ", from);
  return Transpose(builder, value, LayoutPermutation(from, to));
}

}  // namespace graphport::ops
