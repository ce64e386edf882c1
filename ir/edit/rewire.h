// Takes nodes out of a graph's wiring, puts them in, or swaps them, and keeps the order that their
// edges imposed. Listed outputs follow their consumers. An error changes nothing.
#pragma once

#include <cstdint>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "graphport/ir/graph.h"

namespace graphport {

// For each slot in turn, the number of another. A negative or missing entry stands for none.
using SlotMap = absl::Span<const int>;

// Leaves the node without edges. The consumers of output i read what input `inputs[i]` read, or
// nothing. Every predecessor gets a control edge to every successor that this did not just join it
// to, so the cost is the product of their numbers.
absl::Status Isolate(Graph& graph, NodeId id, SlotMap inputs);
// Isolates a node that has exactly one input and one output.
absl::Status Bypass(Graph& graph, NodeId id);

// Slot i of `replacement` takes over the edges of the original's slot `inputs[i]` or `outputs[i]`.
absl::Status ReplaceDataEdges(Graph& graph, NodeId original, NodeId replacement, SlotMap inputs,
                              SlotMap outputs);
// Also copies the control edges, which the original keeps.
absl::Status ReplaceEdges(Graph& graph, NodeId original, NodeId replacement, SlotMap inputs,
                          SlotMap outputs);
// Moves all consumers and control successors to a node with as many outputs.
absl::Status MoveSuccessors(Graph& graph, NodeId from, NodeId to);

// Routes the edge into `slot` through input 0 and output 0 of `inserted`, which takes the slot's
// place among the consumers. Control edges stay where they are.
absl::Status InsertBefore(Graph& graph, SlotId slot, NodeId inserted);
// Routes these consumers of `value` through an input and an output of `inserted`. The producer's
// control successors move there too, except a Switch's: they would come to depend on one branch.
absl::Status InsertAfter(Graph& graph, ValueId value, absl::Span<const SlotId> consumers,
                         NodeId inserted, uint32_t input = 0, uint32_t output = 0);

}  // namespace graphport
