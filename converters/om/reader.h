// Reads the graphs and weights of a compiled .om model.
#pragma once

#include <string_view>

#include "absl/status/statusor.h"
#include "graphport/converters/detect.h"

namespace graphport::om {

// A later model's graph takes the place of the first model's graph of that name, which is its
// uncompiled form. If there is none, it becomes a graph without an owner.
absl::StatusOr<DetectedDocument> Read(std::string_view file);

}  // namespace graphport::om
