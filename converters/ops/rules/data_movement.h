// The parts of the shape and indexing families that have files of their own.
#pragma once

#include "graphport/converters/ops/rules.h"

namespace graphport::ops {

void AddJoiningRules(Rules& rules);
void AddScatterRules(Rules& rules);
void AddSelectionRules(Rules& rules);

}  // namespace graphport::ops
