// Turns a part's End and PlaceHolder nodes into outputs and inputs.
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "graphport/tools/tuning/part.h"

namespace graphport::tuning {

// Each PlaceHolder becomes a Data node, or a Const if it has a value. The Ends become one
// NetOutput.
absl::Status MakeGeRunnable(Graph& graph, absl::Span<const NodeId> ends,
                            absl::Span<const NodeId> place_holders);

// The cut values become inputs and results under their own names.
void MakeOnnxRunnable(Graph& graph, absl::Span<const NodeId> ends,
                      absl::Span<const NodeId> place_holders);

// For all the parts of a graph that GE has cut. They are named for tuning, in the given order.
absl::StatusOr<std::vector<Part>> MakePartitionRunnable(std::vector<Part> parts);

}  // namespace graphport::tuning
