// Copies one graph's nodes into another, in time linear in the first.
#pragma once

#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "graphport/ir/model.h"

namespace graphport {

// All ids are those of the graph that was copied into.
struct InlinedGraph {
  std::vector<ValueId> results;  // In the order of ResultsOf; an argument may be among them.
  std::vector<NodeId> nodes;     // The new nodes, in the order of their originals.
  std::vector<NodeId> awaited;   // Those that had a control edge to the output or a return node.
};

// Adds a copy of each node of `from` to `to`, with its subgraphs and its edges, and with `prefix`
// before the names of nodes, values and loop frames. Both graphs are different ones of `model`.
//
// `argument` gives the value of `to` for an input or capture of `from`; an empty id leaves its
// readers' slots empty. Inputs and the nodes that list results are not copied, but an input with
// control edges becomes an Identity that keeps them.
InlinedGraph InlineGraph(Model& model, const Graph& from, Graph& to,
                         absl::FunctionRef<ValueId(NodeId input)> argument,
                         std::string_view prefix);

}  // namespace graphport
