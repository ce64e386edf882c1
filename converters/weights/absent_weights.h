// Models without their weights.
#pragma once

#include <cstddef>

#include "absl/status/statusor.h"
#include "graphport/ir/model.h"

namespace graphport {

// Makes the payloads of constants absent. Scalars and short integer lists stay, since they are
// shapes, axes and bounds. So do those in ONNX functions, which cannot take the model's inputs.
// A GE constant loses its `value`, as in GE's own dumps, and a FileConstant its location.
void StripWeights(Model& model);

// ONNX cannot say that a constant is absent, so each such ONNX constant becomes an input of the
// root graph, after the others. Returns how many did.
absl::StatusOr<size_t> TurnAbsentWeightsIntoInputs(Model& model);

}  // namespace graphport
