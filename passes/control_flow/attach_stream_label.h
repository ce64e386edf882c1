// Gives each branch, the code after each merge, and each loop's condition a `_stream_label`.
//
// Only attributes change. Rejects a StreamSwitch without a data input, and a loop's StreamActive
// that does not list exactly one label.
#pragma once

#include "absl/status/statusor.h"
#include "graphport/ir/model.h"

namespace graphport {

absl::StatusOr<bool> AttachStreamLabel(Model& model);

// What GE adds in its second run: in a subgraph, a label that nothing there activates gets the
// graph's name as a prefix.
absl::StatusOr<bool> QualifyStreamLabels(Model& model);

}  // namespace graphport
