// Parts that are identical but for their names and the order of their nodes.
#pragma once

#include <array>
#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "graphport/tools/tuning/labels.h"
#include "graphport/tools/tuning/part.h"

namespace graphport::tuning {

struct Identity {
  // Of all but the labels and the record, weights included. Twins have the same.
  std::string digest;
  // By kind. Those of twins correspond one to one.
  std::array<std::vector<std::string>, kLabelKindCount> labels;
};

// It writes the part below `scratch` for a moment.
absl::StatusOr<Identity> Identify(Model part, const std::filesystem::path& scratch);

// A digest of the part, now with its labels, and of `words`.
std::string DigestOf(const Identity& identity, const std::vector<std::string>& words);

// Turns what a tuner made of the part `from` into what it would have made of `twin`, whose identity
// is `to`. The two may be the same part. The result gets the twin's record.
absl::Status HandOver(Model& result, const Identity& from, const Identity& to, const Part& twin);

}  // namespace graphport::tuning
