#include "graphport/tools/batch/summary.h"

#include <algorithm>
#include <array>
#include <functional>
#include <map>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

namespace graphport::batch {
namespace {

std::vector<OperatorTotal> TotalOperators(absl::Span<const Record> records, bool of_failures) {
  std::map<std::string_view, OperatorTotal> by_type;
  for (const Record& record : records) {
    if ((record.outcome == Outcome::kFailed) != of_failures) continue;
    for (const auto& [type, nodes] : record.untranslated) {
      OperatorTotal& total = by_type.try_emplace(type, OperatorTotal{type}).first->second;
      ++total.models;
      total.nodes += nodes;
    }
  }
  std::vector<OperatorTotal> totals;
  totals.reserve(by_type.size());
  for (auto& [type, total] : by_type) totals.push_back(std::move(total));
  std::ranges::stable_sort(totals, std::greater(), [](const OperatorTotal& total) {
    return std::pair(total.models, total.nodes);
  });
  return totals;
}

void AddTime(const PassTime& pass, std::vector<PassTime>& totals) {
  const auto total = std::ranges::find(totals, pass.name, &PassTime::name);
  if (total == totals.end()) {
    totals.push_back(pass);
  } else {
    total->seconds += pass.seconds;
  }
}

std::string Table(std::string_view title, const std::vector<OperatorTotal>& totals) {
  if (totals.empty()) return "";
  std::string text = absl::StrCat("\n", title, ":\n  models     nodes  operator\n");
  for (const OperatorTotal& total : totals) {
    absl::StrAppendFormat(&text, "%8d %9d  %s\n", total.models, total.nodes,
                          absl::Utf8SafeCEscape(total.type));
  }
  return text;
}

}  // namespace

Summary Summarise(absl::Span<const Record> records) {
  Summary summary{.blocked = TotalOperators(records, /*of_failures=*/true),
                  .carried = TotalOperators(records, /*of_failures=*/false)};
  for (const Record& record : records) {
    if (record.outcome == Outcome::kFailed) {
      ++summary.failed;
      continue;
    }
    ++(record.outcome == Outcome::kConverted ? summary.converted : summary.up_to_date);
    summary.input_bytes += record.input_bytes;
    summary.output_bytes += record.output_bytes;
    summary.weights_made_inputs += record.weights_made_inputs;
    for (const PassTime& pass : record.passes) AddTime(pass, summary.passes);
  }
  return summary;
}

std::string SizeText(double bytes) {
  constexpr std::array<std::string_view, 5> kUnits = {"B", "kB", "MB", "GB", "TB"};
  size_t unit = 0;
  for (; bytes >= 1000 && unit + 1 < kUnits.size(); ++unit) bytes /= 1000;
  return absl::StrFormat("%.*f %s", unit == 0 ? 0 : 1, bytes, kUnits[unit]);
}

std::string ToText(const Summary& summary) {
  const size_t models = summary.converted + summary.up_to_date + summary.failed;
  std::string text =
      absl::StrFormat("%d %s: %d converted, %d up to date, %d failed; %s became %s\n", models,
                      models == 1 ? "model" : "models", summary.converted, summary.up_to_date,
                      summary.failed, SizeText(static_cast<double>(summary.input_bytes)),
                      SizeText(static_cast<double>(summary.output_bytes)));
  if (summary.weights_made_inputs != 0) {
    absl::StrAppend(&text, "Absent weights that became graph inputs: ", summary.weights_made_inputs,
                    "\n");
  }
  absl::StrAppend(&text, Table("Operators that blocked translation", summary.blocked),
                  Table("Operators that were carried, not translated", summary.carried),
                  summary.passes.empty() ? "" : "\nPasses, over all converted models:\n");
  for (const PassTime& pass : summary.passes) {
    absl::StrAppendFormat(&text, "%9.2f ms  %s\n", pass.seconds * 1000, pass.name);
  }
  return text;
}

}  // namespace graphport::batch
