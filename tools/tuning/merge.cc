#include "graphport/tools/tuning/merge.h"

#include <algorithm>

#include "absl/status/status_macros.h"
#include "graphport/ir/verifier.h"
#include "graphport/tools/tuning/merge_kinds.h"
#include "graphport/tools/tuning/record.h"

namespace graphport::tuning {

absl::StatusOr<Model> Merge(std::vector<Part> parts) {
  if (parts.empty()) return absl::InvalidArgumentError("there are no parts to merge");
  const bool are_ours = std::ranges::any_of(parts, HasRecord, &Part::model);
  ABSL_ASSIGN_OR_RETURN(
      Model model, are_ours ? MergeOwnParts(std::move(parts)) : MergeGeParts(std::move(parts)));
  ABSL_RETURN_IF_ERROR(ToStatus(Verify(model))).SetPrepend() << "the merged model: ";
  return model;
}

}  // namespace graphport::tuning
