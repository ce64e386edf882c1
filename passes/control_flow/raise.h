// Turns Switch, Merge, Enter, Exit, NextIteration and LoopCond into If and While.
//
// It works out under which predicates and in which frames each node runs, groups the nodes into
// regions, and moves those into subgraphs. Names play no part. Whatever ran before still runs, as
// often and in the same order; a graph for which that cannot hold is refused.
#pragma once

#include "absl/status/statusor.h"
#include "graphport/ir/model.h"

namespace graphport {

// Whether the model has any of those operators, or their forms for streams.
bool HasDataflowControl(const Model& model);

absl::StatusOr<bool> RaiseControlFlow(Model& model);

}  // namespace graphport
