// Reads TorchAir's .pbtxt: GE operators in the shape of a TensorFlow graph.
#pragma once

#include <string_view>

#include "absl/status/statusor.h"
#include "graphport/converters/detect.h"

namespace graphport::torchair {

// Whether the text starts with a `node` block that has an `op`.
bool IsNodeList(std::string_view text);

// An error reads "line:column: cause".
absl::StatusOr<DetectedDocument> Read(std::string_view text);

}  // namespace graphport::torchair
