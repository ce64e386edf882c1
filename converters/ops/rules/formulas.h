// Shorthand for the rules that spell an operator out as arithmetic. It works towards either family.
#pragma once

#include <string_view>

#include "graphport/converters/ops/op.h"

namespace graphport::ops {

// The second operand is cast to the first one's type. If it is omitted, the result is the first.
Value Plus(Builder& builder, Value a, Value b);
Value Minus(Builder& builder, Value a, Value b);
Value Times(Builder& builder, Value a, Value b);
Value Over(Builder& builder, Value a, Value b);
Value Scaled(Builder& builder, Value value, double factor);
Value Silu(Builder& builder, Value value);

// As float32 if it is a narrower float, which is how GE's fused kernels compute.
Value Widened(Builder& builder, Value value);

// Broadcasts against `x` from `axis` on, rather than at the end. An omitted value stays so.
Value AlignedAt(Builder& builder, Value value, Value x, int64_t axis);
Value SwapLastAxes(Builder& builder, Value value);
Value Concat(Builder& builder, const Values& parts, int64_t axis);
Values EqualParts(Builder& builder, Value value, int64_t axis, int64_t count);
Value Slice(Builder& builder, Value value, int64_t axis, int64_t start, int64_t end,
            int64_t step = 1);

// As an int64 list of one; a constant if it is known.
Value SizeList(Builder& builder, Value value, int64_t axis);

// 0, 1, ... for each place along the axis, as int64.
Value Positions(Builder& builder, Value value, int64_t axis);

// Each element along the axis `times` times over, up to the size that `like` has there.
Value Repeated(Builder& builder, Value value, int64_t axis, Value times, Value like);
Value Filled(Builder& builder, double number, ElementType element, Value shape);
// Where(condition, number, value).
Value Replaced(Builder& builder, Value value, Value condition, double number);
Value ZeroReplaced(Builder& builder, Value value, double number);
// A list of the value's elements. An omitted value stays so.
Value Flat(Builder& builder, Value value);
// `type` is an ONNX reduction. The axes are kept.
Value Reduced(Builder& builder, std::string_view type, Value value, const Ints& axes);

// float64 for itself, and otherwise float32.
ElementType WideFloat(ElementType element);
// A GE node's repeated input `x`, checked against its attribute N.
Values CountedInputs(Op& op);
// For a GE operator without a data_format.
std::string_view LayoutOr(Value x, std::string_view otherwise);
// The axis of the channels, in a layout that has them second or last.
int64_t ChannelAxis(std::string_view layout);

// The rank that a GE node's descriptor gives an output, or 0 if it does not say.
int64_t DescribedRank(const Op& op, size_t output);
// In the element type that the descriptor gives the output, or else in `otherwise`.
Value CastAsDescribed(Op& op, size_t output, Value value, ElementType otherwise);

}  // namespace graphport::ops
