#include "graphport/converters/ops/blockers.h"

#include <string_view>

#include "absl/strings/cord.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

namespace graphport {
namespace {

// The operator's type follows, and the payload is the count.
constexpr std::string_view kPayloadPrefix = "graphport/blocker/";

}  // namespace

OperatorCounts CountByType(const std::vector<Refusals>& refusals) {
  OperatorCounts counts;
  for (const Refusals& entry : refusals) counts[entry.type] += entry.count;
  return counts;
}

absl::Status WithBlockers(absl::Status error, const OperatorCounts& blockers) {
  for (const auto& [type, count] : blockers) {
    error.SetPayload(absl::StrCat(kPayloadPrefix, type), absl::Cord(absl::StrCat(count)));
  }
  return error;
}

OperatorCounts BlockersOf(const absl::Status& error) {
  OperatorCounts blockers;
  error.ForEachPayload([&](std::string_view key, const absl::Cord& payload) {
    size_t count = 0;
    if (absl::ConsumePrefix(&key, kPayloadPrefix) &&
        absl::SimpleAtoi(std::string(payload), &count)) {
      blockers.emplace(key, count);
    }
  });
  return blockers;
}

}  // namespace graphport
