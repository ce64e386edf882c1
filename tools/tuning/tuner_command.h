// The user's tuner, as a command line with gaps for two files.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace graphport::tuning {

using Words = std::vector<std::string>;

// Splits at white space, with a shell's quotes and backslashes and none of its expansions.
absl::StatusOr<Words> ParseCommand(std::string_view text);

// Puts the paths in place of {in} and {out}. Nothing in a path has a meaning.
Words FillIn(Words command, std::string_view input, std::string_view output);

}  // namespace graphport::tuning
