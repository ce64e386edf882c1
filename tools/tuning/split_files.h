// Splits and merges, from files to files.
#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "graphport/converters/model_io.h"
#include "graphport/tools/tuning/split.h"

namespace graphport::tuning {

// The parts have the input's format unless `options` name one; another family is translated first.
// Each returns the parts' files, in an order in which they can run. A model in memory is binary.
absl::StatusOr<std::vector<std::filesystem::path>> SplitModel(Model model,
                                                              const std::filesystem::path& folder,
                                                              const Policy& policy, PartForm form,
                                                              const SaveOptions& options = {});
absl::StatusOr<std::vector<std::filesystem::path>> SplitFile(const std::filesystem::path& input,
                                                             const std::filesystem::path& folder,
                                                             const Policy& policy, PartForm form,
                                                             const SaveOptions& options = {});
absl::StatusOr<std::vector<std::filesystem::path>> SplitPartitionedFiles(
    const std::vector<std::filesystem::path>& inputs, const std::filesystem::path& folder,
    const SaveOptions& options = {});

// The merged model is translated if `output` is of the other family.
absl::Status MergeFiles(const std::vector<std::filesystem::path>& parts,
                        const std::filesystem::path& output, const SaveOptions& options = {});

}  // namespace graphport::tuning
