#include "graphport/ir/query/dump_stages.h"

#include <algorithm>
#include <array>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"

namespace graphport {
namespace {

constexpr auto kMainStages = std::to_array<std::string_view>(
    {"PreRunBegin", "PreRunAfterNormalizeGraph", "AfterInfershape", "PreRunAfterPrepare",
     "PreRunAfterOptimizeOriginalGraph", "PreRunAfterOptimizeAfterStage1",
     "PreRunAfterOptimizeSubgraph", "PreRunAfterOptimizeGraphBeforeBuild", "Build",
     "ComputeGraphBeforeLowering", "ExeGraphBeforeOptimize", "ExecuteGraphAfterSplit"});

bool HasAnyOf(std::string_view stage, std::string_view words) {
  const std::vector<std::string_view> list = absl::StrSplit(words, '|', absl::SkipEmpty());
  return std::ranges::any_of(list,
                             [&](std::string_view word) { return absl::StrContains(stage, word); });
}

}  // namespace

bool IsDumped(std::string_view stage, std::string_view level) {
  if (level == "1") return !HasAnyOf(stage, "partition|OptimizeSubGraph|Aicpu|sub_graph");
  if (level == "3") return stage == "Build";
  if (level == "4") return stage == "PreRunBegin";
  if (level != "2" && !level.empty()) return HasAnyOf(stage, level);
  return std::ranges::count(kMainStages, stage) != 0 ||
         HasAnyOf(stage, "AutoFuseBeforeOptimize|AutoFuseAfterOptimize|RunCustomPass");
}

}  // namespace graphport
