// Computes ONNX nodes whose inputs are all known, many in each session of ONNX Runtime.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "absl/types/span.h"
#include "graphport/ir/node.h"
#include "graphport/ir/pool.h"

namespace graphport {

// A constant, or a value that becomes one when its node has been computed.
struct Operand {
  const Type* type = nullptr;
  const Tensor* tensor = nullptr;
};

// Null stands for an empty slot or an omitted output.
struct Computation {
  const Node* node = nullptr;
  std::vector<Operand*> inputs;
  std::vector<Operand*> outputs;
};

class Evaluator {
 public:
  // After so many failed sessions, nothing more is computed.
  static constexpr int kMostFailures = 200;

  explicit Evaluator(int64_t opset) : opset_(opset) {}

  // Gives the outputs tensors that live in `pool`. Producers must come before their readers. A node
  // that ONNX Runtime cannot run is found by halving, and skipped with all that depend on it. It is
  // an error only if ONNX Runtime itself is missing.
  absl::Status Evaluate(absl::Span<const Computation* const> computations, Pool& pool);

 private:
  absl::Status RunInOneSession(absl::Span<const Computation* const> computations, Pool& pool);

  int64_t opset_;
  int failures_ = 0;
  absl::flat_hash_set<std::string> missing_kernels_;
};

}  // namespace graphport
