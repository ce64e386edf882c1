// Splits a model, has the user's tuner rewrite the parts, and merges the results that pass.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "graphport/converters/model_io.h"
#include "graphport/passes/tuning/policies.h"
#include "graphport/tools/runtime/comparison.h"
#include "graphport/tools/runtime/timing.h"
#include "graphport/tools/tuning/processes.h"

namespace graphport::tuning {

struct TuneOptions {
  std::string command;  // See ParseCommand.
  Policy policy;        // By default a part for each 100 operators, and at most 16.
  JobLimits limits;
  std::filesystem::path work_folder;     // By default the output's path with ".work".
  std::vector<InputShape> input_shapes;  // Only for checking and timing.
  runtime::Tolerance tolerance;
  bool measures = false;
  // Whether a result is taken though ONNX Runtime cannot run the part to compare it with.
  bool allows_unchecked = false;
  SaveOptions save;
  std::function<void(std::string_view line)> progress;
};

// Only with the first two does the result take the part's place.
enum class Outcome : uint8_t {
  kTuned,
  kTunedUnchecked,
  kUnchanged,
  kNotSelected,
  kFailed,
  kRejected,
  kUnchecked,
  kNotFaster
};

std::string_view NameOf(Outcome outcome);

struct PartReport {
  std::string name;
  Outcome outcome = Outcome::kNotSelected;
  std::string reason;
  std::string log;      // The end of the output of a tuner that failed.
  std::string twin_of;  // The part that was tuned in its stead.
  bool is_resumed = false;
  size_t operators = 0;
  std::optional<size_t> result_operators;
  std::optional<runtime::Race> race;

  bool is_replaced() const {
    return outcome == Outcome::kTuned || outcome == Outcome::kTunedUnchecked;
  }
};

// A part that cannot be tuned stays as it was, which is no error. After an error or a kill, the
// same call resumes from the results that were finished.
absl::StatusOr<std::vector<PartReport>> Tune(const std::filesystem::path& input,
                                             const std::filesystem::path& output,
                                             const TuneOptions& options);

std::string ToText(const std::vector<PartReport>& parts);

}  // namespace graphport::tuning
