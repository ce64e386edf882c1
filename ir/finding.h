// What is wrong with a model, and where.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "graphport/ir/graph.h"

namespace graphport {

struct Finding {
  std::string graph;
  std::string node;  // Empty if the finding concerns the whole graph.
  std::string node_type;
  std::string message;
};

using Findings = std::vector<Finding>;

// What to call a node in a message: its name, or else its first value's, or else "#<id>".
std::string LabelOf(const Graph& graph, NodeId id);

// In single quotes, with control characters escaped and a very long text cut short.
std::string Quote(std::string_view text);

// `node` may be kNoNode.
Finding FindingAt(const Graph& graph, NodeId node, std::string message);

// "graph 'main', node 'conv1' (Conv): message"
std::string ToText(const Finding& finding);

// OK if there are no findings; otherwise an error that lists the first of them, one a line.
absl::Status ToStatus(const Findings& findings);

inline absl::Status ErrorAt(const Graph& graph, NodeId node, std::string message) {
  return ToStatus({FindingAt(graph, node, std::move(message))});
}

}  // namespace graphport
