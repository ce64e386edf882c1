// How long a model takes in ONNX Runtime, and whether another is faster.
#pragma once

#include <cstddef>
#include <vector>

#include "absl/status/statusor.h"
#include "graphport/tools/runtime/runnable.h"

namespace graphport::runtime {

struct Workload {
  Runnable& runnable;
  const std::vector<NamedDatum>& inputs;
};

// In seconds.
struct Latency {
  double first = 0;  // Of the very first run, which is usually part of the warm-up.
  double median = 0;
  double p95 = 0;  // By nearest rank.
};

// `runs` must not be 0.
absl::StatusOr<Latency> MeasureLatency(const Workload& workload, size_t warmup, size_t runs);

struct Race {
  static constexpr int kRounds = 31;
  // Of two equal models, one wins so often with a chance below 1 in 1000.
  static constexpr int kWinsNeeded = 25;
  // Two sessions of one model can differ steadily by a little, through where their memory lies.
  static constexpr double kLargestRatio = 0.95;

  double holder_median = 0;  // In seconds.
  double challenger_median = 0;
  int challenger_wins = 0;

  bool is_challenger_faster() const {
    return challenger_wins >= kWinsNeeded && challenger_median <= kLargestRatio * holder_median;
  }
};

// The two take turns, so that a change in the machine's load affects both.
absl::StatusOr<Race> RunRace(const Workload& holder, const Workload& challenger);

}  // namespace graphport::runtime
