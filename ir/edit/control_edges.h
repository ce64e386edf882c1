// Hands one node's control edges to another. No edge is made twice, or from a node to itself.
#pragma once

#include "graphport/ir/graph.h"

namespace graphport {

void CopyControlInputs(Graph& graph, NodeId from, NodeId to);
void CopyControlOutputs(Graph& graph, NodeId from, NodeId to);

// These leave `from` without such edges, unless it is `to`.
void MoveControlInputs(Graph& graph, NodeId from, NodeId to);
void MoveControlOutputs(Graph& graph, NodeId from, NodeId to);

void RemoveControlInputs(Graph& graph, NodeId id);
void RemoveControlOutputs(Graph& graph, NodeId id);

}  // namespace graphport
