#include "graphport/tools/tuning/policy_text.h"

#include <re2/re2.h>

#include <cmath>
#include <memory>
#include <set>
#include <string>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "graphport/converters/io/mapped_file.h"
#include "graphport/ir/finding.h"

namespace graphport::tuning {
namespace {

// "500", "64M", "1.5GB" or "2 GiB", in powers of 1024.
std::optional<int64_t> ParseBytes(std::string_view text) {
  double number = 0;
  std::string unit;
  if (!RE2::FullMatch(text, R"((?i)([0-9.]+) *([kmgt]?)(?:i?b)?)", &number, &unit))
    return std::nullopt;
  if (!unit.empty())
    number = std::ldexp(
        number,
        10 * (1 + static_cast<int>(std::string_view("kmgt").find(absl::ascii_tolower(unit[0])))));
  return number >= 1 && number < 0x1p62 ? std::optional(static_cast<int64_t>(number))
                                        : std::nullopt;
}

}  // namespace

absl::StatusOr<Policy> ParsePolicy(std::string_view text) {
  const std::pair<std::string_view, std::string_view> words =
      absl::StrSplit(text, absl::MaxSplits('=', 1));
  const auto [kind, value] = words;
  if (text == "engine") return ByEngine();
  if (int64_t count = 0; kind == "nodes" && absl::SimpleAtoi(value, &count) && count > 0)
    return ByNodeBudget(count);
  if (const auto bytes = kind == "weights" ? ParseBytes(value) : std::nullopt)
    return ByWeightBudget(*bytes);
  if (kind == "types" && !value.empty()) {
    std::set<std::string, std::less<>> types;
    for (const std::string_view type : absl::StrSplit(value, ','))
      types.emplace(absl::StripAsciiWhitespace(type));
    return BySelection([types](const Graph& graph, NodeId id) {
      return types.contains(OperatorType(graph.node(id)));
    });
  }
  if (kind == "names" && !value.empty()) {
    const auto pattern = std::make_shared<const RE2>(value, RE2::Quiet);
    if (!pattern->ok()) return absl::InvalidArgumentError("--by names: " + pattern->error());
    return BySelection([pattern](const Graph& graph, NodeId id) {
      return RE2::PartialMatch(LabelOf(graph, id), *pattern);
    });
  }
  if (kind == "file" && !value.empty()) {
    ABSL_ASSIGN_OR_RETURN(const MappedFile file, MapFile(value));
    return ByList(std::string(file.bytes));
  }
  return absl::InvalidArgumentError(
      "--by " + Quote(text) +
      " is none of nodes=N, weights=SIZE, types=A,B, names=REGEX, engine and file=PATH");
}

}  // namespace graphport::tuning
