#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "graphport/tools/inspect/check.h"
#include "graphport/tools/inspect/wording.h"

namespace graphport {
namespace {

using wording::Counted;
using wording::Printable;

std::string Listing(std::string_view label, const std::vector<CheckFinding>& findings,
                    size_t most_per_kind) {
  std::string text;
  for (size_t first = 0, end = 0; first < findings.size(); first = end) {
    const std::string heading = absl::StrCat(label, " [", NameOf(findings[first].kind), "] ");
    for (; end < findings.size() && findings[end].kind == findings[first].kind; ++end) {
      if (end - first >= most_per_kind) continue;
      absl::StrAppend(&text, heading, Printable(ToText(findings[end].finding)), "\n");
    }
    if (end - first <= most_per_kind) continue;
    absl::StrAppend(&text, heading, "and ", end - first - most_per_kind, " more (--all)\n");
  }
  return text.empty() ? text : text + "\n";
}

std::string PrintableLines(std::string_view lines) {
  std::string text;
  for (const std::string_view line : absl::StrSplit(lines, '\n')) {
    absl::StrAppend(&text, Printable(line), "\n");
  }
  return text;
}

std::string TranslationText(const CheckReport& report, bool all) {
  std::string text;
  if (!report.translation_obstacle.empty()) {
    text = absl::StrCat("Translation to ", NameOf(report.target),
                        " stops: ", PrintableLines(report.translation_obstacle));
  }
  // An obstacle of several lines lists the refused nodes itself.
  if (!report.untranslatable.empty() && !absl::StrContains(report.translation_obstacle, '\n')) {
    absl::StrAppend(&text, "Would not translate to ", NameOf(report.target), ":\n");
    if (!all) text += PrintableLines(ToText(report.untranslatable));
    for (size_t i = 0; all && i < report.untranslatable.size(); ++i) {
      text += PrintableLines(ToText(std::vector{report.untranslatable[i]}));
    }
  }
  return text.empty() ? text : text + "\n";
}

std::string Summary(const CheckReport& report) {
  std::string text = report.faults.empty() ? "No faults" : Counted(report.faults.size(), "fault");
  if (!report.notes.empty()) absl::StrAppend(&text, ", ", Counted(report.notes.size(), "note"));
  size_t refused = 0;
  for (const Refusals& entry : report.untranslatable) refused += entry.count;
  std::string outcome =
      refused == 0 ? "every node translates" : Counted(refused, "node") + " would not translate";
  if (!report.translation_obstacle.empty()) outcome = "the model would not translate";
  return absl::StrCat(text, "; ", outcome, " to ", NameOf(report.target), "\n");
}

}  // namespace

std::string ToText(const CheckReport& report, bool all) {
  constexpr size_t kMostFaults = 50;
  constexpr size_t kMostNotes = 5;
  return absl::StrCat(Listing("fault", report.faults, all ? SIZE_MAX : kMostFaults),
                      Listing("note", report.notes, all ? SIZE_MAX : kMostNotes),
                      TranslationText(report, all), Summary(report));
}

}  // namespace graphport
