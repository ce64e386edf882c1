#include "graphport/converters/onnx/control_edges.h"

#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace graphport::onnx_io {
namespace {

std::string KeyOf(const Node& node) {
  for (const Output& output : node.outputs) {
    if (!output.name.empty()) return absl::CEscape(output.name);
  }
  return "";
}

}  // namespace

std::string EncodeControlEdges(const Graph& graph) {
  std::string text;
  for (const NodeId to : graph.nodes()) {
    for (const NodeId from : graph.control_inputs(to)) {
      absl::StrAppend(&text, KeyOf(graph.node(from)), "\t", KeyOf(graph.node(to)), "\n");
    }
  }
  return text;
}

void DecodeControlEdges(std::string_view text, absl::FunctionRef<NodeId(std::string_view)> find,
                        Graph& graph) {
  const auto node_of = [&](std::string_view key) {
    std::string name;
    return absl::CUnescape(key, &name) ? find(name) : kNoNode;
  };
  for (const std::string_view line : absl::StrSplit(text, '\n', absl::SkipEmpty())) {
    const std::pair<std::string_view, std::string_view> keys = absl::StrSplit(line, '\t');
    const NodeId from = node_of(keys.first);
    const NodeId to = node_of(keys.second);
    if (from != kNoNode && to != kNoNode) graph.AddControlEdge(from, to);
  }
}

}  // namespace graphport::onnx_io
