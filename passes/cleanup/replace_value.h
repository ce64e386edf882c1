// Lets the readers of a value read an equal one.
#pragma once

#include "graphport/ir/graph.h"

namespace graphport {

// Results keep their names and types, and `to` takes the type of `from` if it has none. Linear in
// the uses alone, because GE's listed outputs do not follow.
void ReplaceValue(Graph& graph, ValueId from, ValueId to);

}  // namespace graphport
