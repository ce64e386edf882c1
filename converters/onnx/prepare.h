// Gives a model the order and the names that ONNX requires.
#pragma once

#include "absl/status/status.h"
#include "graphport/ir/model.h"

namespace graphport::onnx_io {

// Sorts every graph. Where the root or a function has been edited, at any depth, it also makes
// node and value names unique, keeping those of inputs and results, and adds an Identity for each
// result that needs a name of its own.
absl::Status Prepare(Model& model);

}  // namespace graphport::onnx_io
