// Converts between the layout in which GE stores a tensor and the one that its author saw.
#pragma once

#include "graphport/converters/ops/builder.h"

namespace graphport::ops {

// Both return `value` unless the descriptor IsRearranged.
Value FromStoredLayout(Builder& builder, Value value, const Type& descriptor);
Value ToStoredLayout(Builder& builder, Value value, const Type& descriptor);

}  // namespace graphport::ops
