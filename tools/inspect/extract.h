// Makes a model of its own from a part of a model.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "graphport/converters/model_io.h"
#include "graphport/converters/ops/translate.h"
#include "graphport/tools/inspect/selection.h"

namespace graphport {

struct ExtractedTensor {
  std::string name;    // In the part.
  std::string origin;  // In the whole model.
  std::string type;
  // Of an input: the selection names inputs, and the part needs this one as well.
  bool is_added = false;
};

struct ExtractReport {
  std::string graph;
  size_t operators = 0;
  std::vector<ExtractedTensor> inputs;
  std::vector<ExtractedTensor> outputs;
  std::vector<std::string> notes;
};

struct ExtractOptions {
  // For inputs and outputs of the part, as "name=float32[1,3,?,width]".
  std::vector<std::string> tensor_types;
  std::vector<InputShape> input_shapes;  // For inputs of the part.
  ExtractReport* report = nullptr;       // Filled in, if set.
};

// The part is of its graph's family, and shares the model's weights. Types that the model does not
// give are inferred. An ONNX input or output whose type or rank stays unknown is an error.
absl::StatusOr<Model> Extract(const Model& model, const Selection& selection,
                              const ExtractOptions& options = {});

struct ExtractFileOptions {
  ExtractOptions extract;
  TranslateOptions translate;  // Only the part is translated.
  SaveOptions save;
  bool strip_weights = false;  // Then weight files need not exist; see StripWeights.
};

// The report describes the part before it is translated.
absl::StatusOr<ExtractReport> ExtractFile(const std::filesystem::path& input,
                                          const std::filesystem::path& output,
                                          const Selection& selection,
                                          const ExtractFileOptions& options = {});

}  // namespace graphport
