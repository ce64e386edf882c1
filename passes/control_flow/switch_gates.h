// The nodes that take over from a family of Switches.
//
//   predicate --> Cast ......> StreamActive
//                   |               :
//                   +--------> StreamSwitch <-- Const       (one for each side that is used)
#pragma once

#include <array>
#include <vector>

#include "graphport/ir/graph.h"
#include "graphport/passes/control_flow/switch_families.h"

namespace graphport::streams {

struct Gate {
  NodeId cast;
  NodeId activator;
  std::array<NodeId, 2> sides = {kNoNode, kNoNode};
};

// Adds a gate for each family, with no edge to the branches yet. Control-flow groups that meet in a
// family become one throughout the graph, whose `nodes` these are.
std::vector<Gate> AddGates(Graph& graph, absl::Span<const NodeId> nodes,
                           const SwitchFamilies& families);

}  // namespace graphport::streams
