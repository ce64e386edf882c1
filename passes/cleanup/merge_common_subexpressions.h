// Within each graph, keeps the first of the nodes that have the same operator, attributes, and data
// and control inputs. Equal constants merge too, and so do captures of one value.
//
// Nodes stay apart if they have effects or subgraphs, if a GE node with effects can reach their
// memory or that of their inputs, or if they name a GE result.
#pragma once

#include "absl/status/statusor.h"
#include "graphport/ir/model.h"

namespace graphport {

absl::StatusOr<bool> MergeCommonSubexpressions(Model& model);

}  // namespace graphport
