// Erases the nodes that no result and no node with effects depends on, by data or control edges,
// and then unused captures and functions. Inputs stay, even of subgraphs.
#pragma once

#include "absl/status/statusor.h"
#include "graphport/ir/model.h"

namespace graphport {

absl::StatusOr<bool> RemoveDeadCode(Model& model);

}  // namespace graphport
