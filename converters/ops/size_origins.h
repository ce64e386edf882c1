// Where the numbers in a shape or an index come from.
#pragma once

#include "graphport/converters/ops/value.h"

namespace graphport::ops {

// Towards GE: whether the list is computed from tensors' sizes and constants alone, with no element
// that is known to be 0. False when in doubt.
bool IsMadeOfSizes(Value list);

// Whether no element of an integer tensor can be negative, if nothing overflows. False when in
// doubt.
bool IsNonNegative(Value value);

}  // namespace graphport::ops
