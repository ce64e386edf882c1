// Adds and removes a node's slots, along with all that refers to them by number: edges and their
// order, port names, captures, listed outputs, shared memory, a cut loop's link, and the bindings
// and arguments of subgraphs.
// Attributes that are the operator's own, such as AddN's `N`, are left to the caller.
//
// The cost is linear in the node's slots, the edges that move, and the size of its subgraphs.
// An error changes nothing.
#pragma once

#include <cstdint>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "graphport/ir/model.h"

namespace graphport {

// Grow to `count` operands or outputs, if there are fewer. On a GE node the new ones are float32
// scalars.
void GrowInputs(Model& model, Graph& graph, NodeId id, size_t count);
void GrowOutputs(Graph& graph, NodeId id, size_t count);

// Later slots move down. The subgraph inputs and captures bound to a removed slot are erased, and
// must have no successors. Inputs that steer a conditional, and a loop's operands, are refused.
absl::Status RemoveInputs(Model& model, Graph& graph, NodeId id, absl::Span<const uint32_t> slots);
// Later slots move down. Consumers are disconnected, and the subgraph results that filled a removed
// slot go too. A loop's outputs are refused.
absl::Status RemoveOutputs(Model& model, Graph& graph, NodeId id, absl::Span<const uint32_t> slots);

// Remove all operands or outputs after the first `count`.
absl::Status ShrinkInputs(Model& model, Graph& graph, NodeId id, size_t count);
absl::Status ShrinkOutputs(Model& model, Graph& graph, NodeId id, size_t count);

}  // namespace graphport
