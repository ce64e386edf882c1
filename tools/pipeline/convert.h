// Converts a model file: loads it, runs passes, translates its operators, and saves it.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "graphport/converters/model_io.h"
#include "graphport/converters/ops/translate.h"
#include "graphport/passes/pass.h"

namespace graphport {

struct ConvertOptions {
  // Rules of the form NAME=REGEX, applied before the passes; see TagGroups.
  std::vector<std::string> groups;
  // They run before translation, unless the list places kTranslateStep itself.
  std::vector<std::string> passes;
  // If set, gets the model after each step, as text of its own family and without weights.
  std::filesystem::path dump_folder;
  TranslateOptions translate;
  SaveOptions save;
  // Leaves the weights out, so their files need not exist; see StripWeights.
  bool strip_weights = false;
  FileListener on_weight_file;  // See LoadOptions.
  // If set, sees the model before and after, and nothing is written unless it returns OK.
  std::function<absl::Status(const Model& original, const Model& converted)> check;
};

struct ConvertReport {
  std::vector<PassResult> passes;
  TranslateReport translation;
  size_t weights_made_inputs = 0;  // Absent weights that became inputs of an ONNX model.
};

absl::StatusOr<ConvertReport> Convert(const std::filesystem::path& input,
                                      const std::filesystem::path& output,
                                      const ConvertOptions& options = {});

// What Convert does between loading and saving. After an error the model may be half changed.
absl::StatusOr<ConvertReport> ConvertModel(Model& model, Family target,
                                           const ConvertOptions& options = {});

// What the user should know of a conversion that succeeded.
std::vector<std::string> ToNotes(const ConvertReport& report);

}  // namespace graphport
