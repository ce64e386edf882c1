// Where the numbers in a shape come from.
#pragma once

#include "graphport/converters/ops/value.h"

namespace graphport::ops {

// Towards GE: whether the list is computed from tensors' sizes and constants alone, with no element
// that is known to be 0. False when in doubt.
bool IsMadeOfSizes(Value list);

}  // namespace graphport::ops
