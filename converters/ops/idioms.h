// Small pieces that many rules need. They work towards either family.
#pragma once

#include <cstdint>
#include <string_view>

#include "graphport/converters/ops/builder.h"

namespace graphport::ops {

// first, first + 1, ... up to but without `end`.
Ints Iota(int64_t first, int64_t end);
Ints Concatenated(Ints first, const Ints& second);
bool AllEqual(const Ints& values, int64_t value);

// These add no node where there is nothing to do. Cast also folds a short integer constant.
Value Cast(Builder& builder, Value value, ElementType element);
Value Transpose(Builder& builder, Value value, const Ints& permutation);
Value Squeeze(Builder& builder, Value value, const Ints& axes);
Value Unsqueeze(Builder& builder, Value value, const Ints& axes);

// With ONNX's default meaning: 0 copies a size, and -1 is inferred.
Value Reshape(Builder& builder, Value value, const Ints& sizes);
Value ReshapeLike(Builder& builder, Value value, Value like);

// As int64; a constant if the sizes are known.
Value ShapeOf(Builder& builder, Value value);
// GE takes index inputs as int32 or int64, and often as scalars. ONNX wants an int64 list.
Value AsInt64List(Builder& builder, Value value);
// For a tensor of one element.
Value AsScalar(Builder& builder, Value value);

// `type` is a binary ONNX operator: WithNumber(builder, "Mul", x, 0.5).
Value WithNumber(Builder& builder, std::string_view type, Value value, double number);

// Between layouts that name the same axes, such as "NHWC" and "NCHW".
Ints LayoutPermutation(std::string_view from, std::string_view to);
Value Relayout(Builder& builder, Value value, std::string_view from, std::string_view to);

}  // namespace graphport::ops
