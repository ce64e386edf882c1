// Edits of single edges that check what Graph takes for granted. An error changes nothing.
#pragma once

#include "absl/status/status.h"
#include "graphport/ir/graph.h"

namespace graphport {

// An error unless the node has that slot.
absl::Status CheckExists(const Graph& graph, SlotId slot);
absl::Status CheckExists(const Graph& graph, ValueId value);
// An error unless the slot exists and is empty.
absl::Status CheckFree(const Graph& graph, SlotId slot);

// The slot must be empty.
absl::Status AddEdge(Graph& graph, ValueId value, SlotId slot);

// The edge must exist.
absl::Status RemoveEdge(Graph& graph, ValueId value, SlotId slot);
absl::Status RemoveEdge(Graph& graph, NodeId from, NodeId to);

// Lets the edge into `from` end at the empty slot `to`. It keeps its place among the consumers of
// its source, in constant time.
absl::Status RetargetEdge(Graph& graph, SlotId from, SlotId to);
// The same for the control edge from `source`, which becomes the last of that node.
absl::Status RetargetEdge(Graph& graph, NodeId source, NodeId from, NodeId to);

// Removes all data and control edges of the node, and puts nothing in their place.
void DisconnectAll(Graph& graph, NodeId id);

}  // namespace graphport
