// The operators that are known to do nothing but compute their outputs from their inputs.
#pragma once

#include "graphport/ir/node.h"

namespace graphport {

// Looks only at the type: not at attributes, and not into subgraphs. See Effects for those.
bool IsPureOperator(const Node& node);

}  // namespace graphport
