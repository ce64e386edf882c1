// Joins parts into one model.
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "graphport/tools/tuning/part.h"

namespace graphport::tuning {

// The parts may come in any order, and a tuner may have rewritten their insides. Those of Split
// give the original back; GE's own are merged as GE would. An error names the part at fault.
absl::StatusOr<Model> Merge(std::vector<Part> parts);

}  // namespace graphport::tuning
