// Checks the nodes of all graphs on all cores.
#pragma once

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "graphport/ir/model.h"

namespace graphport {

// The first error in file order. Each graph is first checked with kNoNode, for its header. No two
// calls with one `worker`, which is below ThreadCount(), overlap.
absl::Status CheckEachNode(const Model& model,
                           absl::FunctionRef<absl::Status(const Graph&, NodeId, int worker)> check);

}  // namespace graphport
