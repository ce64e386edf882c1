// Runs parts one after another in ONNX Runtime, each on the values that the earlier ones gave.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "graphport/tools/runtime/runnable.h"
#include "graphport/tools/tuning/part.h"

namespace graphport::tuning {

// Of the root graph, without its inputs, weights and results.
size_t OperatorCount(const Model& part);

struct RunnablePart {
  runtime::Runnable runnable;
  // For each input and output, a name that is the same on both sides of a cut.
  std::vector<std::string> input_keys;
  std::vector<std::string> output_keys;
};

// `shapes` may name inputs that are in other parts.
absl::StatusOr<RunnablePart> MakeRunnablePart(Model part, std::vector<InputShape> shapes,
                                              const runtime::SessionOptions& options);

struct PartRun {
  absl::Status status;  // Why the part did not run.
  std::vector<std::string> notes;
  // By key.
  std::vector<runtime::NamedDatum> inputs;
  std::vector<runtime::NamedDatum> outputs;
  bool proves_nothing = false;  // It gave no value, or only NaN and infinity.
};

struct PartRuns {
  std::vector<PartRun> runs;
  std::unique_ptr<Pool> pool = std::make_unique<Pool>();  // Holds their values.
};

// The model's own inputs are random, of the first style that suits all parts or else of the best.
// So are the values that a part which cannot run should have given.
PartRuns RunInTurn(const std::vector<Part>& parts, const std::vector<InputShape>& shapes);

// The inputs of `run`, for another form of the same part, which may read fewer of them.
absl::StatusOr<std::vector<runtime::NamedDatum>> InputsFor(const RunnablePart& part,
                                                           const PartRun& run);

}  // namespace graphport::tuning
