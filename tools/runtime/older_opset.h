// Rewrites an ONNX file for an older reader.
#pragma once

#include <filesystem>
#include <optional>

#include "absl/status/status.h"

namespace graphport::runtime {

// Uses ONNX's version converter, which reads the whole file: keep the weights external.
absl::Status ConvertDown(const std::filesystem::path& file, std::optional<int> opset,
                         std::optional<int> ir_version);

}  // namespace graphport::runtime
