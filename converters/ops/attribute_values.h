// Compares attribute values by what they mean, whichever kind a front end chose for them.
#pragma once

#include "graphport/ir/attribute.h"

namespace graphport::ops {

// 0, false, an empty string or list, or a GE attribute that holds nothing.
bool IsEmptyOrZero(const Attribute& attribute);

// A bool equals its int, and an element type its GE run-time number.
bool SameValue(const Attribute& a, const Attribute& b);

}  // namespace graphport::ops
