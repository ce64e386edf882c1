// Times graphport's own work on models, and ONNX Runtime's.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "graphport/converters/format.h"
#include "graphport/converters/io/parallel.h"
#include "graphport/tools/runtime/timing.h"

namespace graphport::tuning {

struct BenchOptions {
  std::vector<std::string> passes;  // As for Convert.
  std::optional<Format> format;     // By default the other family's binary format.
  std::vector<InputShape> input_shapes;
  size_t parts = 0;  // If not 0, each model is also timed in so many parts.
  size_t warmup = 3;
  size_t runs = 20;
  int threads = ThreadCount();  // ONNX Runtime's.
};

struct Step {
  std::string name;
  double seconds = 0;
  int64_t peak_bytes = 0;  // The most that the process had resident, mapped files included.
  std::string problem;     // Why translation failed.
};

// Of a model or a part.
struct Timing {
  std::string name;
  size_t operators = 0;
  std::vector<std::pair<std::string, std::string>> inputs;  // Names and types.
  std::vector<std::string> notes;
  absl::StatusOr<runtime::Latency> latency;
};

struct ModelBench {
  std::vector<Step> steps;
  Timing whole;                 // Of the model as it was loaded, before any pass.
  std::optional<double> ratio;  // Of its median to that of the first model that runs.
  absl::StatusOr<std::vector<Timing>> parts = std::vector<Timing>();
};

// A model that cannot be translated, run or split is no error; its entry has the reason.
absl::StatusOr<std::vector<ModelBench>> Bench(const std::vector<std::filesystem::path>& files,
                                              const BenchOptions& options);

// The part's median as a share of the sum over all parts that run; 0 if it does not.
double ShareOf(const Timing& part, const std::vector<Timing>& parts);

std::string ToText(const std::vector<ModelBench>& models, const BenchOptions& options);

}  // namespace graphport::tuning
