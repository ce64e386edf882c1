// The plainest way to find what reaches what, as an oracle.
#pragma once

#include <vector>

#include "graphport/ir/graph.h"

namespace graphport::test {

inline std::vector<bool> AncestorsOf(const Graph& graph, NodeId id) {
  std::vector<bool> found(graph.id_limit());
  std::vector<NodeId> pending = {id};
  const auto visit = [&](NodeId before) {
    if (before == kNoNode || found[IndexOf(before)]) return;
    found[IndexOf(before)] = true;
    pending.push_back(before);
  };
  while (!pending.empty()) {
    const NodeId next = pending.back();
    pending.pop_back();
    for (const Input& input : graph.node(next).inputs) visit(input.source.node);
    for (const NodeId before : graph.control_inputs(next)) visit(before);
  }
  return found;
}

inline bool HasPath(const Graph& graph, NodeId from, NodeId to) {
  return AncestorsOf(graph, to)[IndexOf(from)];
}

}  // namespace graphport::test
