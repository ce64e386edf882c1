#include <algorithm>
#include <array>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "graphport/tools/tuning/tune.h"

namespace graphport::tuning {
namespace {

std::string Indented(std::string_view text) {
  return text.empty() ? ""
                      : absl::StrCat("    ", absl::StrReplaceAll(text, {{"\n", "\n    "}}), "\n");
}

}  // namespace

std::string_view NameOf(Outcome outcome) {
  constexpr auto kNames =
      std::to_array<std::string_view>({"tuned", "tuned-unchecked", "unchanged", "not-selected",
                                       "failed", "rejected", "unchecked", "not-faster"});
  return kNames[static_cast<size_t>(outcome)];
}

std::string ToText(const std::vector<PartReport>& parts) {
  std::string text;
  for (const PartReport& part : parts) {
    absl::StrAppendFormat(&text, "%-19s %-12s %d", part.name, NameOf(part.outcome), part.operators);
    if (part.result_operators) absl::StrAppend(&text, " -> ", *part.result_operators);
    text += " operators";
    if (part.race) {
      absl::StrAppendFormat(&text, ", %.3f -> %.3f ms, faster in %d of %d rounds",
                            part.race->holder_median * 1e3, part.race->challenger_median * 1e3,
                            part.race->challenger_wins, runtime::Race::kRounds);
    }
    if (!part.twin_of.empty()) absl::StrAppend(&text, ", twin of ", part.twin_of);
    absl::StrAppend(&text, part.is_resumed ? ", resumed\n" : "\n", Indented(part.reason),
                    Indented(part.log));
  }
  const size_t replaced = std::ranges::count_if(parts, &PartReport::is_replaced);
  absl::StrAppendFormat(&text, "Parts: %d tuned, %d kept as they were.\n", replaced,
                        parts.size() - replaced);
  if (std::ranges::count(parts, Outcome::kUnchecked, &PartReport::outcome) != 0) {
    text +=
        "Without --measure, --allow-unchecked takes the results whose outputs cannot be "
        "compared.\n";
  }
  return text;
}

}  // namespace graphport::tuning
