// Runs Graphviz.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace graphport::view {

// With the `dot` that the build found, or else the one on the PATH.
absl::StatusOr<std::string> LayOutAsSvg(std::string_view dot, double timeout_seconds);

}  // namespace graphport::view
