// Gives each value of an ONNX model the type that follows from the inputs and from what the file
// declares. A declaration that contradicts it is an error; a node that ONNX cannot type is skipped.
#pragma once

#include "absl/status/statusor.h"
#include "graphport/ir/model.h"

namespace graphport {

absl::StatusOr<bool> InferShapes(Model& model);

}  // namespace graphport
