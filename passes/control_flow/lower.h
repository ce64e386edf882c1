// Turns GE's If, Case, While, For and PartitionedCall into dataflow, as TensorFlow 1 writes it.
//
// No subgraph of theirs is left. Nodes get unique names and numbers, which the passes for streams
// rely on. Dataflow that the model has already is raised first, and so comes out in the same form.
#pragma once

#include "absl/status/statusor.h"
#include "graphport/ir/model.h"

namespace graphport {

absl::StatusOr<bool> LowerControlFlow(Model& model);

}  // namespace graphport
