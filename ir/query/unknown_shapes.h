// Whether shapes are known before a model runs, and the marks that GE leaves where they are not.
#pragma once

#include "graphport/ir/model.h"

namespace graphport {

// Whether a slot of the node, or of any node in the graphs below it, has an unknown rank or size.
// An empty input without a type of its own does not count.
bool HasUnknownShape(const Model& model, const Graph& graph, NodeId id);

// `_is_unknown_shape` on a node, and `_graph_unknown_flag` on a graph.
bool IsMarkedUnknown(const Node& node);
bool IsMarkedUnknown(const Graph& graph);

// Whether GE has split the outermost graph around `graph` into static and dynamic parts.
bool IsPartitionedByShape(const Model& model, const Graph& graph);

}  // namespace graphport
