#include "graphport/tools/runtime/timing.h"

#include <algorithm>
#include <array>

#include "absl/status/status_macros.h"

namespace graphport::runtime {
namespace {

absl::StatusOr<std::vector<double>> Time(const Workload& workload, size_t count) {
  return workload.runnable.session.Time(workload.inputs, workload.runnable.outputs, count);
}

double Median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

}  // namespace

absl::StatusOr<Latency> MeasureLatency(const Workload& workload, size_t warmup, size_t runs) {
  ABSL_ASSIGN_OR_RETURN(std::vector<double> seconds, Time(workload, warmup + runs));
  const double first = seconds.front();
  seconds.erase(seconds.begin(), seconds.begin() + static_cast<ptrdiff_t>(warmup));
  std::ranges::sort(seconds);
  return Latency{first, Median(seconds), seconds[(((runs * 95) + 99) / 100) - 1]};
}

absl::StatusOr<Race> RunRace(const Workload& holder, const Workload& challenger) {
  constexpr double kShortestTurn = 1e-3;
  ABSL_ASSIGN_OR_RETURN(const Latency a, MeasureLatency(holder, 1, 2));
  ABSL_ASSIGN_OR_RETURN(const Latency b, MeasureLatency(challenger, 1, 2));
  const auto runs =
      static_cast<size_t>(std::clamp(kShortestTurn / std::max(a.median, b.median), 1.0, 1000.0));
  Race race;
  std::array<std::vector<double>, 2> seconds;
  for (int round = 0; round < Race::kRounds; ++round) {
    for (const int side : {round % 2, 1 - (round % 2)}) {
      ABSL_ASSIGN_OR_RETURN(const Latency turn,
                            MeasureLatency(side == 0 ? holder : challenger, 0, runs));
      seconds[side].push_back(turn.median);
    }
    if (seconds[1].back() < seconds[0].back()) ++race.challenger_wins;
  }
  race.holder_median = Median(seconds[0]);
  race.challenger_median = Median(seconds[1]);
  return race;
}

}  // namespace graphport::runtime
