// Walks a model along its nesting, for passes that care whether owners or subgraphs come first.
#pragma once

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "graphport/ir/model.h"

namespace graphport {

// Says whether it changed anything; the functions below say whether any call did.
using GraphStep = absl::FunctionRef<absl::StatusOr<bool>(Graph&)>;

// The root, the functions, and any other graph without an owner.
absl::StatusOr<bool> ForEachTopGraph(Model& model, GraphStep step);

// The subgraphs of the graph's own nodes, as far as the model has them.
absl::StatusOr<bool> ForEachSubgraph(Model& model, const Graph& graph, GraphStep step);

}  // namespace graphport
