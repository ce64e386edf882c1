#include "graphport/ir/finding.h"

#include <algorithm>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"

namespace graphport {

std::string LabelOf(const Graph& graph, NodeId id) {
  const Node& node = graph.node(id);
  if (!node.name.empty()) return std::string(node.name);
  for (const Output& output : node.outputs) {
    if (!output.name.empty()) return std::string(output.name);
  }
  return absl::StrCat("#", IndexOf(id));
}

std::string Quote(std::string_view text) {
  constexpr size_t kLongest = 300;
  if (text.size() <= kLongest) return absl::StrCat("'", absl::Utf8SafeCEscape(text), "'");
  // The cut must not fall inside a UTF-8 character.
  size_t size = kLongest;
  while (size > 0 && (text[size] & 0xc0) == 0x80) --size;
  return absl::StrCat("'", absl::Utf8SafeCEscape(text.substr(0, size)), "...'");
}

Finding FindingAt(const Graph& graph, NodeId node, std::string message) {
  Finding finding{.graph = std::string(graph.header().name), .message = std::move(message)};
  if (node != kNoNode) {
    finding.node = LabelOf(graph, node);
    finding.node_type = graph.node(node).type;
  }
  return finding;
}

std::string ToText(const Finding& finding) {
  std::string text = absl::StrCat("graph ", Quote(finding.graph));
  if (!finding.node.empty()) {
    absl::StrAppend(&text, ", node ", Quote(finding.node), " (",
                    absl::Utf8SafeCEscape(finding.node_type), ")");
  }
  return absl::StrCat(text, ": ", finding.message);
}

absl::Status ToStatus(const Findings& findings) {
  constexpr size_t kMostShown = 10;
  if (findings.empty()) return absl::OkStatus();
  if (findings.size() == 1) return absl::InvalidArgumentError(ToText(findings.front()));
  std::string text = absl::StrCat(findings.size(), " problems:");
  for (size_t i = 0; i < std::min(findings.size(), kMostShown); ++i) {
    absl::StrAppend(&text, "\n  ", ToText(findings[i]));
  }
  if (findings.size() > kMostShown) {
    absl::StrAppend(&text, "\n  and ", findings.size() - kMostShown, " more");
  }
  return absl::InvalidArgumentError(text);
}

}  // namespace graphport
