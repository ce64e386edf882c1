// Policies as the command line spells them.
#pragma once

#include <string_view>

#include "absl/status/statusor.h"
#include "graphport/passes/tuning/policies.h"

namespace graphport::tuning {

// "nodes=N", "weights=SIZE", "types=A,B", "names=REGEX", "engine" or "file=PATH".
absl::StatusOr<Policy> ParsePolicy(std::string_view text);

}  // namespace graphport::tuning
