#include <utility>

#include "absl/strings/str_cat.h"
#include "graphport/ir/finding.h"
#include "graphport/tools/inspect/find.h"
#include "graphport/tools/inspect/wording.h"

namespace graphport {
namespace {

using Rows = std::vector<std::vector<std::string>>;
using wording::Printable;

std::string NeighbourText(std::string_view arrow, const FoundNode::Neighbour& end) {
  return absl::StrCat(arrow, end.node,
                      end.port.value_or(0) != 0 ? absl::StrCat(":", *end.port) : "", " (", end.type,
                      ")", end.graph ? " in graph " + Quote(*end.graph) : "");
}

void AddInputRows(const FoundNode& node, Rows& rows) {
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    const FoundNode::Port& port = node.inputs[i];
    std::string source = port.value.empty() ? "not connected" : "<- missing " + Quote(port.value);
    if (!port.ends.empty()) source = NeighbourText("<- ", port.ends[0]);
    rows.push_back({absl::StrCat("in ", i), port.type, std::move(source)});
  }
  for (const auto& end : node.control_inputs)
    rows.push_back({"after", "", NeighbourText("<- ", end)});
}

void AddOutputRows(const FoundNode& node, Rows& rows) {
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    const FoundNode::Port& port = node.outputs[i];
    rows.push_back({absl::StrCat("out ", i), port.type,
                    port.ends.empty() ? "not used" : NeighbourText("-> ", port.ends[0])});
    for (size_t k = 1; k < port.ends.size(); ++k) {
      rows.push_back({"", "", NeighbourText("-> ", port.ends[k])});
    }
  }
  for (const auto& end : node.control_outputs) {
    rows.push_back({"before", "", NeighbourText("-> ", end)});
  }
}

// Words on indented lines of moderate length.
std::string Flowed(const std::vector<std::string>& words) {
  constexpr size_t kWidth = 100;
  std::string text;
  size_t line_start = 0;
  for (const std::string& word : words) {
    if (!text.empty() && text.size() - line_start + 2 + word.size() > kWidth) {
      line_start = (text += '\n').size();
    }
    absl::StrAppend(&text, "  ", word);
  }
  return text.empty() ? text : text + "\n";
}

std::string DetailsText(const FoundNode& node) {
  constexpr size_t kLongestValue = 200;
  std::vector<std::string> words;
  for (const FoundNode::Port& port : node.outputs) {
    if (!port.value.empty() && port.value != node.name)
      words.push_back(Printable(Quote(port.value)));
  }
  if (!words.empty()) words.front().insert(0, "gives ");
  std::string text = Flowed(words);
  words.clear();
  for (const std::string& name : node.subgraphs) words.push_back(Printable(Quote(name)));
  if (!words.empty()) words.front().insert(0, "holds ");
  text += Flowed(words);
  words.clear();
  for (const FoundNode::NamedValue& attribute : node.attributes) {
    words.push_back(absl::StrCat(Printable(attribute.name), "=",
                                 attribute.text.substr(0, kLongestValue),
                                 attribute.text.size() > kLongestValue ? "..." : ""));
  }
  return text + Flowed(words);
}

}  // namespace

std::string ToText(const FindReport& report) {
  std::string text;
  for (const FoundNode& node : report.nodes) {
    Rows rows;
    AddInputRows(node, rows);
    AddOutputRows(node, rows);
    const std::string stream =
        node.stream.value_or(0) > 0 ? absl::StrCat(" on stream ", *node.stream) : "";
    absl::StrAppend(&text, text.empty() ? "" : "\n", Printable(node.name), " (",
                    Printable(node.type), ")", node.place.empty() ? "" : " in ",
                    Printable(node.place), stream, "\n", wording::Columns(std::move(rows)),
                    DetailsText(node));
  }
  return text;
}

}  // namespace graphport
