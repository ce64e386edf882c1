// Takes back next-iteration and merge-to-stream-merge, which lose nothing.
#pragma once

#include "absl/status/status.h"
#include "graphport/ir/graph.h"

namespace graphport::control_flow {

// Fails if Switches have been lowered too, or if a StreamActive comes from some other pass.
absl::Status UndoStreams(Graph& graph);

}  // namespace graphport::control_flow
