// Decides which models a batch converts, and where each one goes.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "graphport/tools/batch/job.h"

namespace graphport::batch {

// One of `count` parts. Index 0 and index `count` are the same, so one may count from 0 or from 1.
struct Shard {
  size_t index = 0;
  size_t count = 1;
};

// "I/N".
absl::StatusOr<Shard> ParseShard(std::string_view text);

// `inputs` are folders and files. Outputs mirror their paths below the deepest folder that has
// them all. The jobs are sorted by output, and dealt to the shards in turn.
//
// It writes nothing. It is an error if any shard has outputs that collide, that would replace an
// input, or that the next run would take for inputs.
absl::StatusOr<std::vector<Job>> Plan(absl::Span<const std::filesystem::path> inputs,
                                      const Options& options, Shard shard = {});

// What the command line's inputs stand for: a sole file that is no model, or "-" for standard
// input, lists a path on each line or before each NUL. Anything else stands for itself.
absl::StatusOr<std::vector<std::filesystem::path>> ExpandList(
    std::vector<std::filesystem::path> inputs);

}  // namespace graphport::batch
