#pragma once

#include <optional>

#include "graphport/converters/ops/rules.h"

namespace graphport::ops {

// The axes of a GE reduction, for a dump that leaves them out. Nothing unless its descriptors
// determine them.
std::optional<Ints> RecoverReducedAxes(Op& op, bool keeps_dims);

void AddOrderingRules(Rules& rules);

}  // namespace graphport::ops
