// Removes the nodes that only hand a value on, once it is known where every node runs.
#pragma once

#include <vector>

#include "graphport/ir/graph.h"
#include "graphport/passes/control_flow/node_maker.h"
#include "graphport/passes/control_flow/raise/structure.h"

namespace graphport::control_flow {

// All outputs of a relay stand for its input 0. `relays` must be in topological order. One that has
// control inputs, or that names a result of the graph, stays as an Identity.
void DissolveRelays(Graph& graph, const std::vector<NodeId>& relays, Structure& structure,
                    NodeMaker& maker);

}  // namespace graphport::control_flow
