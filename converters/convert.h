// Converts a model file: loads it, translates its operators, and saves it.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>

#include "absl/status/statusor.h"
#include "graphport/converters/model_io.h"
#include "graphport/converters/ops/translate.h"

namespace graphport {

struct ConvertOptions {
  TranslateOptions translate;
  SaveOptions save;
  // Leaves the weights out, so their files need not exist; see StripWeights.
  bool strip_weights = false;
  // If set, sees the model before and after, and nothing is written unless it returns OK.
  std::function<absl::Status(const Model& original, const Model& converted)> check;
};

struct ConvertReport {
  TranslateReport translation;
  size_t weights_made_inputs = 0;  // Absent weights that became inputs of an ONNX model.
};

absl::StatusOr<ConvertReport> Convert(const std::filesystem::path& input,
                                      const std::filesystem::path& output,
                                      const ConvertOptions& options = {});

}  // namespace graphport
