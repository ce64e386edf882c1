// Sizes, axes and indices, for the rules that move data. They work towards either family, and give
// int64 constants where they can.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "graphport/converters/ops/op.h"

namespace graphport::ops {

// A scalar, and a list for the axes from `first` up to but without `end`.
Value SizeAlong(Builder& builder, Value x, int64_t axis);
Value SizesBetween(Builder& builder, Value x, int64_t first, int64_t end);

// For int64 lists.
Value JoinLists(Builder& builder, const Values& lists);
Value PickElements(Builder& builder, const Values& lists, const Ints& places);

// 0, 1, ... up to but without a scalar.
Value CountTo(Builder& builder, Value count);
// A list, shaped to broadcast along one axis of a tensor of this rank.
Value AlongAxis(Builder& builder, Value list, int64_t axis, int64_t rank);
// The index of each element of `x` on one axis, shaped to broadcast against `x`.
Value PositionsAlong(Builder& builder, Value x, int64_t axis);
// Adds `sizes` to the indices that count from the end.
Value WrapNegative(Builder& builder, Value indices, Value sizes);
// For indices along one axis of `x`. Most of GE's operators do not promise to take negative ones.
Value IndicesFromFront(Builder& builder, Value indices, Value x, int64_t axis);
// ONNX takes int32 and int64 indices.
Value AsIndices(Builder& builder, Value indices);

// Counted from the front if the rank is known.
int64_t FrontAxis(Value x, int64_t axis);
// A permutation that puts `first` before the other axes, and the one that undoes a permutation.
Ints AxesWithFirst(const Ints& first, int64_t rank);
Ints UndoPermutation(const Ints& permutation);

// A 0 in `shape` is a size of 0.
Value ReshapeExactly(Builder& builder, Value x, Value shape);

// ONNX Runtime has few kernels for the narrow types, so some operators compute in this one.
ElementType WidenedForKernels(ElementType element);

// The type that an attribute of a GE node gives its indices.
ElementType IndexElement(Op& op, std::string_view attribute);
// An int64 list from GE's input, or from the attribute that replaces it in a D variant.
Value ListOperand(Op& op, std::string_view name);
// The sizes in the descriptor of an output, where the dump gives them. Unknown ones are -1.
std::optional<Ints> DescribedSizes(const Op& op, size_t output = 0);
// ListOperand for the output's own shape, which the descriptor gives if the dump left it out.
Value ShapeOperand(Op& op, std::string_view name);

}  // namespace graphport::ops
