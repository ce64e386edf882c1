// The topological orders that GE gives its nodes, and the numbers that follow from them.
//
// All start at the nodes without predecessors, graph inputs first, and take up the next of those
// only when no other node is ready. A placed node releases the consumers of output 0, of output 1
// and so on, then its control successors. Data edges that leave a NextIteration do not count.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "graphport/ir/model.h"

namespace graphport {

enum class GeOrder : uint8_t {
  kDepthFirst,          // The node released last goes next. GE's default.
  kDepthFirstReversed,  // The same, with each list of consumers read backwards.
  kBreadthFirst,        // The node released first goes next; those released together, by name.
  kByName,              // Breadth first, and the starting nodes that are not declared go by name.
};

// A cycle is an error. The nodes in `declared_inputs` start in that order among themselves.
absl::StatusOr<std::vector<NodeId>> GeOrderOf(const Graph& graph,
                                              GeOrder order = GeOrder::kDepthFirst,
                                              absl::Span<const NodeId> declared_inputs = {});

// Reorders every graph, then numbers the nodes through the whole model. Returns whether an order or
// a number changed. After an error nothing has.
absl::StatusOr<bool> SortModel(Model& model, GeOrder order = GeOrder::kDepthFirst);

// Counts from 0 through `root` in its present order, the nodes of subgraphs right after their
// owner.
void NumberNodes(Model& model, Graph& root);

}  // namespace graphport
