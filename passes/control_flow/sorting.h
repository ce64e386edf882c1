// Puts a rewritten graph back in topological order.
#pragma once

#include "absl/status/status.h"
#include "graphport/ir/graph.h"

namespace graphport::control_flow {

// Like Sort, but inputs never overtake one another: without an `index`, their order is their
// meaning.
absl::Status SortKeepingInputs(Graph& graph);

}  // namespace graphport::control_flow
