// Gives a node subgraphs and takes them away, and extends a graph's list of inputs.
#pragma once

#include "absl/status/status.h"
#include "graphport/ir/model.h"

namespace graphport {

// `position` is that of a subgraph, which is erased, or the one after the last. `subgraph` must
// have no owner, and must not contain the node.
absl::Status AttachSubgraph(Model& model, Graph& graph, NodeId id, size_t position,
                            Graph& subgraph);

// Erases them at every depth, with the node's captures and the attributes that name them.
void EraseSubgraphs(Model& model, Graph& graph, NodeId id);

// Makes an input node the last of its graph's arguments. In a subgraph, the others stay bound to
// the same slots.
absl::Status AppendInput(const Model& model, Graph& graph, NodeId id);

}  // namespace graphport
