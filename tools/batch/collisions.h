// Finds the outputs of a batch that would destroy something, before any is written.
#pragma once

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "graphport/tools/batch/find_models.h"
#include "graphport/tools/batch/job.h"

namespace graphport::batch {

// No two outputs may be one file, also through links in the output folder. None may be where
// another needs a folder, replace an input, or be in a folder that is searched for inputs.
absl::Status CheckCollisions(absl::Span<const Job> jobs, const Found& found,
                             const std::filesystem::path& output_folder);

}  // namespace graphport::batch
