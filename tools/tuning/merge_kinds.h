// The two ways of merging; see Merge.
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "graphport/tools/tuning/part.h"

namespace graphport::tuning {

absl::StatusOr<Model> MergeOwnParts(std::vector<Part> parts);
absl::StatusOr<Model> MergeGeParts(std::vector<Part> parts);

}  // namespace graphport::tuning
