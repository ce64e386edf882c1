// What the operators on images share: layouts, and lists with an entry for each spatial axis.
#pragma once

#include <string_view>

#include "graphport/converters/ops/op.h"

namespace graphport::ops {

// "NCHW" or "NCDHW".
std::string_view ChannelsFirst(size_t spatial_rank);

// The descriptor's layout, or else `data_format`. Conv2D's attribute is often a stale default, so
// only the other operators refuse when the two disagree.
std::string_view ConvolutionLayout(Op& op, Value x);
std::string_view DeclaredLayout(Op& op, Value x);

// For an operator that knows no other layout. Returns `x`.
Value RequireChannelsFirst(Value x);

// The spatial entries of a GE list, which has one for all spatial axes, one for each, or one for
// every axis in `layout` order. Those for the batch and the channels must be `neutral`.
Ints SpatialEntries(const Ints& list, std::string_view layout, std::string_view name,
                    int64_t neutral = 1);

// ONNX lists all beginnings and then all ends. GE has a pair for each axis.
Ints PadsAsPairs(const Ints& onnx_pads);
Ints PadsFromPairs(const Ints& pairs);

// Refuses a product that overflows.
int64_t ProductOf(const Ints& sizes);

// An unknown size if even the rank is unknown.
Dim SpatialDim(Value x, size_t index);
// As an int64 list.
Value SpatialSizes(Builder& builder, Value x, size_t spatial_rank);

// A window that slides over a channels-first tensor, in ONNX's terms.
struct Window {
  Ints kernel;
  Ints strides;
  Ints dilations;
  Ints pads;
  std::string_view auto_pad = "NOTSET";

  size_t rank() const { return kernel.size(); }
  // How far the dilated kernel reaches.
  int64_t extent(size_t axis) const { return ((kernel[axis] - 1) * dilations[axis]) + 1; }
  bool has_explicit_pads() const { return auto_pad == "NOTSET"; }
  // Divides `total` between the two ends as auto_pad says.
  void SplitPadding(size_t axis, int64_t total);

  // Whether SAME may come to a negative pad in front, for a stride well above the kernel. ONNX
  // Runtime then skips cells, where GE and TensorFlow start at the first.
  bool MayCrop(Value x) const;
  // For an ONNX node: refuses such a window.
  Window Unambiguous(Value x) const;
  // Refuses a malformed window. Afterwards auto_pad is NOTSET, SAME_UPPER or SAME_LOWER.
  Window Checked() const;
  // With explicit pads, unless they depend on sizes that are not known.
  Window Resolved(Value x) const;
  Window Unpadded() const;
  // GE has no 1-D windows, so those get another axis, of size 1, in front.
  Window Widened() const;
  // All but the kernel.
  Attrs OnnxAttributes() const;
};

// An ONNX node's window, checked and with defaults filled in.
Window ReadWindow(Op& op, const Ints& kernel);

// Applies the window's padding, with zeros unless there is a `fill`.
Value Padded(Builder& builder, Value x, const Window& window, Value fill = {});

// Towards GE, for an ONNX node with a window: an operand as the widened window needs it, and an
// operator on such operands whose result has the node's shape.
Value WindowOperand(Builder& builder, Value value, const Window& window);
Value WindowedGe(Op& op, std::string_view type, const Values& inputs, Attrs attributes,
                 const Window& window, ElementType result);

}  // namespace graphport::ops
