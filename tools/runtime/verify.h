// Whether two models give the same outputs on the same inputs, in ONNX Runtime.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "graphport/converters/ops/translate.h"
#include "graphport/ir/model.h"
#include "graphport/tools/runtime/comparison.h"

namespace graphport::runtime {

struct VerifyOptions {
  // "NAME=FILE", or "FILE" for the next input in order. The other inputs are random.
  std::vector<std::string> input_files;
  std::vector<InputShape> input_shapes;
  uint64_t seed = 0;
  Tolerance tolerance;
};

struct LabelledModel {
  std::string label;  // For messages: its file.
  Model model;
};

struct VerifyReport {
  std::vector<std::string> notes;
  // Why the outputs could not be compared: the interfaces differ, or only the first model runs.
  std::string problem;
  std::vector<std::pair<std::string, std::string>> inputs;  // Names and types.
  std::vector<Comparison> outputs;

  bool matches() const;
};

// Inputs and outputs are paired by name if both models have the same names, or else by position.
// It is an error if the reference cannot run, or gives no finite value to compare.
absl::StatusOr<VerifyReport> Verify(LabelledModel reference, LabelledModel other,
                                    const VerifyOptions& options = {});

std::string ToText(const VerifyReport& report);
std::string ToJson(const VerifyReport& report);

}  // namespace graphport::runtime
