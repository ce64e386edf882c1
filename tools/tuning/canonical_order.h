// An order for a part that follows from its structure, and not from its file or its names.
#pragma once

#include "graphport/ir/model.h"

namespace graphport::tuning {

// Orders the graphs, their nodes, and the inputs and outputs that other parts know by name. Outputs
// with the same operators and weights behind them stay in the order that they had.
void PutInCanonicalOrder(Model& part);

}  // namespace graphport::tuning
