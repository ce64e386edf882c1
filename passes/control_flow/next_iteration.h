// Cuts the back edges of dataflow loops, and starts each round with a StreamActive instead.
//
//   Enter --> Merge <-- NextIteration          Enter ----------> Merge        NextIteration
//                                        =>      :                 ^                :
//                                                :.> StreamActive .:                :.>
//                                                StreamActive
//
// A Merge and its NextIteration then name each other in `_next_iteration_node`, and the nodes that
// steer a loop get one `_control_flow_group`. Enters belong to one loop if they agree in frame name
// and batch label. A loop needs exactly one LoopCond, and a NextIteration for each Merge.
#pragma once

#include "absl/status/statusor.h"
#include "graphport/ir/model.h"

namespace graphport {

absl::StatusOr<bool> NextIteration(Model& model);

}  // namespace graphport
