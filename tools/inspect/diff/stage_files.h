// Finds the stages in a folder by the names of its files.
#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "graphport/tools/inspect/diff/trace.h"

namespace graphport::diffing {

// Looks in subfolders too. Of GE's twin files a series takes one kind, since a view holds less.
// `level` is as TraceOptions::stages.
absl::StatusOr<std::vector<StageSeries>> FindStages(const std::filesystem::path& folder,
                                                    std::string_view level);

}  // namespace graphport::diffing
