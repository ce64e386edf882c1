// A model as the commands that compare load it: even if it is broken.
#pragma once

#include <filesystem>

#include "absl/status/statusor.h"
#include "graphport/converters/model_io.h"
#include "graphport/tools/inspect/diff/diff.h"

namespace graphport::diffing {

struct LoadedFile {
  Model model;
  Findings findings;
  FileDescription description;
};

absl::StatusOr<LoadedFile> LoadLeniently(const std::filesystem::path& path);

// Also compares the findings, since an edge that leads nowhere is not in the model.
DiffReport Diff(const LoadedFile& a, const LoadedFile& b, const DiffOptions& options);

}  // namespace graphport::diffing
