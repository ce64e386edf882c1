// GE keeps the order of a value's consumers as a rank for each edge, in a node attribute.
#pragma once

#include "graphport/ir/graph.h"

namespace graphport::ge_io {

bool HasConsumerRanks(const Graph& graph);

// Orders consumers and control successors by rank, or else by node order.
void OrderConsumers(Graph& graph);

// Gives every node the ranks that its edges have now.
void WriteConsumerRanks(Graph& graph);

}  // namespace graphport::ge_io
