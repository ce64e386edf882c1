// Converts between the layout in which GE stores a tensor and the one that its author saw.
#pragma once

#include <cstdint>
#include <string_view>

#include "graphport/converters/ops/builder.h"
#include "graphport/ir/graph.h"

namespace graphport::ops {

// How a tensor in a plain layout is stored.
struct Storage {
  std::string_view plain_layout;
  const Type* plain_type;
  std::string_view layout;
  const Type* descriptor;  // Gives the block size, and the shape to check against. It may be null.
  int64_t groups = 1;      // Of a FRACTAL_Z filter.
};

Value Pack(Builder& builder, Value plain, const Storage& storage);
Value Unpack(Builder& builder, Value stored, const Storage& storage);

// The groups that the descriptor's format names, or 0.
int64_t SubFormatOf(const Type& descriptor);

// Both return `value` unless the descriptor IsRearranged. `source` is the tensor in its `graph`.
Value FromStoredLayout(Builder& builder, Value value, const Type& descriptor, const Graph& graph,
                       ValueId source);
Value ToStoredLayout(Builder& builder, Value value, const Type& descriptor, const Graph& graph,
                     ValueId source);

}  // namespace graphport::ops
