// Models without their weights.
#pragma once

#include <cstddef>

#include "absl/status/statusor.h"
#include "graphport/ir/model.h"

namespace graphport {

// Makes the payloads of constants absent. Scalars and short integer lists stay, since they are
// shapes, axes and bounds. A GE constant loses its `value`, as in GE's own dumps.
void StripWeights(Model& model);

// ONNX cannot say that a constant is absent, so each such ONNX constant becomes an input of the
// root graph, after the others. Returns how many did.
absl::StatusOr<size_t> TurnAbsentWeightsIntoInputs(Model& model);

}  // namespace graphport
