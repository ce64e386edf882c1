// The Enters of each loop, and an order in which a loop's nodes come after all of them.
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "graphport/ir/graph.h"

namespace graphport::control_flow {

// One node, or all the Enters of a frame.
struct Step {
  NodeId node = kNoNode;
  std::vector<NodeId> enters;
};

// Topological, but for the edges from NextIteration.
absl::StatusOr<std::vector<Step>> OrderByFrames(const Graph& graph);

}  // namespace graphport::control_flow
