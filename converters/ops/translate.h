// Translates a model's operators into those of the other family.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "graphport/ir/model.h"

namespace graphport {

enum class TranslateMode : uint8_t {
  kAll,    // Every node, or fail.
  kKnown,  // What can be translated exactly; the other nodes stay as they are.
  kNone,
};

// The shape to give a graph input. A size of -1 is unknown.
struct InputShape {
  std::string name;
  std::vector<int64_t> sizes;
};

struct TranslateOptions {
  TranslateMode mode = TranslateMode::kAll;
  std::vector<InputShape> input_shapes;
  // Of translated ONNX. By default that of the ONNX model that this one came from, or else 21.
  std::optional<int> opset;
};

// The nodes of one type that were refused for one reason.
struct Refusals {
  std::string type;
  std::string reason;
  std::string example_graph;
  std::string example_node;
  size_t count = 0;
};

struct TranslateReport {
  std::vector<Refusals> refusals;  // The most frequent first.
};

// A line for each entry, indented.
std::string ToText(const std::vector<Refusals>& refusals);

// The model is unchanged after a failure, whose message lists every refusal.
absl::StatusOr<TranslateReport> Translate(Model& model, Family target,
                                          const TranslateOptions& options = {});

}  // namespace graphport
