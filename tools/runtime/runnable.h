// A model of either family, made ready for ONNX Runtime.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "graphport/converters/ops/translate.h"
#include "graphport/ir/model.h"
#include "graphport/tools/runtime/session.h"

namespace graphport::runtime {

struct Runnable {
  Model model;  // In ONNX.
  Session session;
  std::vector<NodeId> inputs;  // Those without a default.
  std::vector<std::string> outputs;
  std::vector<std::string> notes;  // What had to be done to it.

  const Output& input(size_t index) const { return model.root().output({inputs[index], 0}); }
};

// Translates GE nodes, and converts an opset down if ONNX Runtime is too old for it.
absl::StatusOr<Runnable> MakeRunnable(Model model, const std::vector<InputShape>& input_shapes = {},
                                      const SessionOptions& options = {});

}  // namespace graphport::runtime
