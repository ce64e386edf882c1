// The order in which GE sorts nodes, which decides their `id`s.
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "graphport/ir/model.h"

namespace graphport {

// GE's default: of the nodes that are ready, the one that became so last. A node without producers
// is taken only when no other is ready, inputs first. Back edges do not count; a cycle is an error.
absl::StatusOr<std::vector<NodeId>> DepthFirstOrder(const Graph& graph);

// Sorts every graph that way, and numbers the nodes through the whole model, each followed by those
// of its subgraphs. Returns whether an order or a number changed.
absl::StatusOr<bool> SortModel(Model& model);

}  // namespace graphport
