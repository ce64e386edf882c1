// Finds where one of our own parts meets the others, and checks that against its record.
#pragma once

#include "graphport/tools/tuning/record.h"
#include "graphport/tools/tuning/stitcher.h"

namespace graphport::tuning {

// A tuner may drop a cut input that it no longer reads, forget sizes, and learn those of
// outputs. Any other change of the interface is an error.
absl::StatusOr<Boundary> FindOwnBoundary(const Graph& graph, const Record& record);

}  // namespace graphport::tuning
