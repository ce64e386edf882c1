// The slots through which an ONNX node passes outer values to its subgraphs.
#pragma once

#include "absl/status/statusor.h"
#include "graphport/ir/model.h"

namespace graphport {

// Drops the node's capture slots that no Capture node names, and renumbers the others.
absl::StatusOr<bool> RemoveUnusedCaptures(Model& model, Graph& graph, NodeId id);

}  // namespace graphport
