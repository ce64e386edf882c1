#include "graphport/converters/ops/rules/formulas.h"

#include "graphport/converters/ops/idioms.h"
#include "graphport/converters/ops/rules/index_lists.h"

namespace graphport::ops {
namespace {

Value Combine(Builder& builder, std::string_view type, Value a, Value b) {
  return b ? builder.Onnx(type, {a, Cast(builder, b, a.element())}) : a;
}

}  // namespace

Value Plus(Builder& builder, Value a, Value b) { return Combine(builder, "Add", a, b); }
Value Minus(Builder& builder, Value a, Value b) { return Combine(builder, "Sub", a, b); }
Value Times(Builder& builder, Value a, Value b) { return Combine(builder, "Mul", a, b); }
Value Over(Builder& builder, Value a, Value b) { return Combine(builder, "Div", a, b); }

Value Scaled(Builder& builder, Value value, double factor) {
  return factor == 1 ? value : WithNumber(builder, "Mul", value, factor);
}

Value Silu(Builder& builder, Value value) {
  return Times(builder, value, builder.Onnx("Sigmoid", {value}));
}

Value Widened(Builder& builder, Value value) {
  const bool is_narrow = value && IsFloat(value.element()) && BitWidth(value.element()) < 32;
  return is_narrow ? Cast(builder, value, ElementType::kFloat32) : value;
}

Value AlignedAt(Builder& builder, Value value, Value x, int64_t axis) {
  if (!value || value.rank() == 0 || axis == -value.rank()) return value;
  const int64_t rank = x.rank() - x.Axis(axis);
  Require(value.rank() <= rank, "an operand has too many axes to start at axis ", axis);
  return Unsqueeze(builder, value, Iota(value.rank(), rank));
}

Value SwapLastAxes(Builder& builder, Value value) {
  Ints order = Iota(0, value.rank());
  std::swap(order[value.Axis(-1)], order[value.Axis(-2)]);
  return Transpose(builder, value, order);
}

Value Concat(Builder& builder, const Values& parts, int64_t axis) {
  return parts.size() == 1 ? parts[0] : builder.Onnx("Concat", parts, {{"axis", axis}});
}

Values EqualParts(Builder& builder, Value value, int64_t axis, int64_t count) {
  if (count == 1) return {value};
  if (value.has_rank() && value.dim(axis).known()) {
    Require(value.size(axis) % count == 0, "an axis of size ", value.size(axis),
            " cannot be split in ", count);
  }
  return builder.OnnxN("Split", count, {value}, {{"axis", axis}, {"num_outputs", count}});
}

Value Slice(Builder& builder, Value value, int64_t axis, int64_t start, int64_t end, int64_t step) {
  return builder.Onnx("Slice", {value, builder.Int64s({start}), builder.Int64s({end}),
                                builder.Int64s({axis}), builder.Int64s({step})});
}

Value SizeList(Builder& builder, Value value, int64_t axis) {
  if (value.dim(axis).known()) return builder.Int64s({value.size(axis)});
  return builder.Onnx("Gather", {ShapeOf(builder, value), builder.Int64s({value.Axis(axis)})});
}

Value Positions(Builder& builder, Value value, int64_t axis) {
  return CountTo(builder, SizeAlong(builder, value, axis));
}

Value Repeated(Builder& builder, Value value, int64_t axis, Value times, Value like) {
  const Value sources = Over(builder, Positions(builder, like, axis), times);
  return builder.Onnx("Gather", {value, sources}, {{"axis", axis}});
}

Value Filled(Builder& builder, double number, ElementType element, Value shape) {
  const Tensor* const filler = builder.Constant(Numbers{number}, element, {1}).constant();
  return builder.Onnx("ConstantOfShape", {shape}, {{"value", filler}});
}

Value Replaced(Builder& builder, Value value, Value condition, double number) {
  return builder.Onnx("Where", {condition, builder.Scalar(number, value.element()), value});
}

Value ZeroReplaced(Builder& builder, Value value, double number) {
  return Replaced(builder, value, WithNumber(builder, "Equal", value, 0), number);
}

Value Flat(Builder& builder, Value value) {
  return !value || (value.has_rank() && value.rank() == 1) ? value : Reshape(builder, value, {-1});
}

Value Reduced(Builder& builder, std::string_view type, Value value, const Ints& axes) {
  Require(!axes.empty(), "it has no axes to reduce");
  return builder.Onnx(type, {value, builder.Int64s(axes)});
}

ElementType WideFloat(ElementType element) {
  return element == ElementType::kFloat64 ? element : ElementType::kFloat32;
}

Values CountedInputs(Op& op) {
  Values values = op.Inputs("x");
  Require(!op.Has("N") || op.Int("N") == values.size(), "its N is not the number of its inputs");
  return values;
}

std::string_view LayoutOr(Value x, std::string_view otherwise) {
  return x.layout() == "ND" ? otherwise : x.layout();
}

int64_t ChannelAxis(std::string_view layout) {
  if (layout == "NHWC" || layout == "NDHWC") return -1;
  Require(layout == "NCHW" || layout == "NCDHW" || layout == "NCL" || layout == "ND", "the layout ",
          layout, " is not supported");
  return 1;
}

int64_t DescribedRank(const Op& op, size_t output) {
  const Type* const descriptor = op.OutputDescriptor(output);
  if (descriptor == nullptr || descriptor->element == ElementType::kUndefined) return 0;
  return std::ssize(op.OutType(output)->shape.value_or(Shape()));
}

Value CastAsDescribed(Op& op, size_t output, Value value, ElementType otherwise) {
  return Cast(op, value, DescribedRank(op, output) > 0 ? op.OutType(output)->element : otherwise);
}

}  // namespace graphport::ops
