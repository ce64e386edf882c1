// Turns each Merge into a StreamMerge, whose stream a StreamActive after each producer starts.
//
// Enters and NextIterations get none, since next-iteration gives them theirs. A Merge that GE
// inserted for dynamic batches keeps its type, and is labelled with its name. Nothing is rejected.
#pragma once

#include "absl/status/statusor.h"
#include "graphport/ir/model.h"

namespace graphport {

absl::StatusOr<bool> MergeToStreamMerge(Model& model);

}  // namespace graphport
