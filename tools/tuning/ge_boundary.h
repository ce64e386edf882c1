// Finds where a GE part meets the others.
#pragma once

#include <string_view>

#include "absl/functional/function_ref.h"
#include "graphport/tools/tuning/stitcher.h"

namespace graphport::tuning {

// What FindGeBoundary calls an export of a part from 2020, whose NetOutput is `list`.
std::string OldExportName(std::string_view list, std::string_view producer, int64_t output);

// `is_cut` says whether the name of an End belongs to this split.
absl::StatusOr<Boundary> FindGeBoundary(const Graph& graph,
                                        absl::FunctionRef<bool(std::string_view)> is_cut);

}  // namespace graphport::tuning
