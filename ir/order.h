// Topological order, in time linear in nodes and edges.
#pragma once

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "graphport/ir/graph.h"

namespace graphport {

// Whether the node's data edges close a loop on purpose, and so do not count for the order.
bool IsLoopBack(const Node& node);

struct Ordering {
  // Every node, after its data and control inputs wherever no cycle prevents that. A node moves
  // only to get ahead of a consumer, so a sorted graph keeps its order.
  std::vector<NodeId> nodes;
  // The first cycle found, each node feeding the next; empty if there is none.
  std::vector<NodeId> cycle;
};

Ordering TopologicalOrder(const Graph& graph);

// "a -> b -> a", with the middle of a long cycle left out.
std::string DescribeCycle(const Graph& graph, const std::vector<NodeId>& cycle);

// Applies TopologicalOrder, or reports the cycle and changes nothing.
absl::Status Sort(Graph& graph);

}  // namespace graphport
