// Draws the consequences of edits that would cost a pass over the model each time.
#pragma once

#include "absl/status/status.h"
#include "graphport/ir/model.h"

namespace graphport::python {

// ONNX results whose values have no type get the inferred one. GE inputs keep their names, whatever
// other nodes are called. The model must pass Verify.
absl::Status FinishEdits(Model& model);

}  // namespace graphport::python
