// The slots through which an ONNX node passes outer values to its subgraphs.
#pragma once

#include "graphport/ir/model.h"

namespace graphport {

// Drops the node's capture slots that no Capture node names, and renumbers the others.
bool RemoveUnusedCaptures(Model& model, Graph& graph, NodeId id);

// The input of the graph's owner that one of its Capture nodes stands for.
ValueId CapturedValue(const Model& model, const Graph& graph, NodeId capture);

}  // namespace graphport
