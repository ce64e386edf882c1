// Replaces an If or Case whose condition is a constant with the branch that it takes. The constant
// may come through Identity nodes, and from outside the graph unless a GE loop carries it.
//
// In ONNX the condition is one boolean. In GE a scalar is true unless it is zero or an empty
// string, any other tensor is true if it has elements, and an index out of range takes the last
// branch.
#pragma once

#include "absl/status/statusor.h"
#include "graphport/ir/model.h"

namespace graphport {

absl::StatusOr<bool> FoldConditions(Model& model);

}  // namespace graphport
