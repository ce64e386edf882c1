// The nodes at the other ends of a node's edges. To visit them without a list, see neighbours.h.
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "graphport/ir/graph.h"

namespace graphport {

// Over data edges, then control edges, in slot and consumer order. Each node is listed once.
std::vector<NodeId> PredecessorsOf(const Graph& graph, NodeId id);
std::vector<NodeId> SuccessorsOf(const Graph& graph, NodeId id);

bool HasPredecessors(const Graph& graph, NodeId id);
bool HasSuccessors(const Graph& graph, NodeId id);

// None if the slot is empty or does not exist.
NodeId ProducerOf(const Graph& graph, SlotId slot);

// Follows the only outgoing data edge `steps` times. A fork or a dead end is an error.
absl::StatusOr<NodeId> FollowOnlyConsumer(const Graph& graph, NodeId start, size_t steps = 1);

}  // namespace graphport
