// Matches the inputs and results of a function, body or branch with those of the node that runs it.
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "graphport/ir/graph.h"

namespace graphport {

// By the id of each input and capture of `body`: its value in `graph`. Only a function's input may
// have none.
absl::StatusOr<std::vector<ValueId>> ArgumentsOf(const Graph& graph, NodeId owner,
                                                 const Graph& body);

// One of `results`, which are in the body's order, for each output of the owner. Only an unused
// output of an ONNX node may have none.
absl::StatusOr<std::vector<ValueId>> InOwnerOrder(const Graph& graph, NodeId owner,
                                                  const Graph& body,
                                                  const std::vector<ValueId>& results);

}  // namespace graphport
