// Shorthand for the rules that spell an operator out as arithmetic. It works towards either family.
#pragma once

#include <string_view>

#include "graphport/converters/ops/op.h"

namespace graphport::ops::formulas {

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

// As an int64 list of one, or as a scalar; a constant if it is known.
Value SizeList(Builder& builder, Value value, int64_t axis);
Value SizeScalar(Builder& builder, Value value, int64_t axis);
// 0, 1, ... for each place along the axis, as int64.
Value Positions(Builder& builder, Value value, int64_t axis);

// The axis of the channels, in a layout that has them second or last.
int64_t ChannelAxis(std::string_view layout);

// The rank that a GE node's descriptor gives an output, or 0 if it does not say.
int64_t DescribedRank(const Op& op, size_t output);

}  // namespace graphport::ops::formulas
