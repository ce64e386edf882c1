// What convolution and pooling share: layouts, and lists with an entry for each spatial axis.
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

// The spatial entries of a GE list in `layout` order, whose other entries must be 1.
Ints SpatialEntries(const Ints& list, std::string_view layout, std::string_view name);

// ONNX lists all beginnings and then all ends. GE has a pair for each axis.
Ints PadsAsPairs(const Ints& onnx_pads);
Ints PadsFromPairs(const Ints& pairs);

// An ONNX node's window, with defaults filled in.
struct Window {
  Ints kernel;
  Ints strides;
  Ints dilations;
  Ints pads;
  // NOTSET, unless it is SAME_UPPER or SAME_LOWER and the padding depends on unknown sizes.
  std::string_view auto_pad;

  // The same window over a tensor with one more spatial axis, of size 1, in front.
  Window Widened() const;
};

Window ReadWindow(Op& op, Value x, const Ints& kernel);

}  // namespace graphport::ops
