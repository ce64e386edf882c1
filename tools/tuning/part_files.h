// Parts in a folder.
#pragma once

#include <filesystem>
#include <vector>

#include "absl/status/statusor.h"
#include "graphport/converters/model_io.h"
#include "graphport/converters/watched_inputs.h"
#include "graphport/tools/tuning/part.h"

namespace graphport::tuning {

// Whether it is named `aicore_subgraph_<i>` or `subgraph_<j>`, with a model's extension.
bool IsPartFile(const std::filesystem::path& path);

// ".onnx", ".textproto", ".txt" or ".air".
std::string_view ExtensionOf(Format format);

absl::Status SavePart(Model part, const std::filesystem::path& file,
                      const SaveOptions& options = {});
absl::StatusOr<Part> LoadPart(const std::filesystem::path& file, WatchedInputs* inputs = nullptr);

// Writes all the parts or none, and then removes the other parts that the folder had.
absl::Status SaveParts(std::vector<Part> parts, const std::filesystem::path& folder, Format format,
                       WeightPlacement weights = WeightPlacement::kAuto,
                       const WatchedInputs& inputs = {});

// Each path is a part, or a folder of part files.
absl::StatusOr<std::vector<Part>> LoadParts(const std::vector<std::filesystem::path>& paths,
                                            WatchedInputs* inputs = nullptr);

}  // namespace graphport::tuning
