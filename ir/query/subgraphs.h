// How a subgraph's inputs and results are bound to the slots of the node that owns it.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "graphport/ir/model.h"

namespace graphport {

// On a GE return node, such as a `_RetVal`: which of the graph's results its input is.
inline constexpr std::string_view kReturnIndex = "retval_index";

// A node or value anywhere in a model.
struct NodeRef {
  GraphId graph = kNoGraph;
  NodeId node = kNoNode;
  bool operator==(const NodeRef&) const = default;
};
struct ValueRef {
  GraphId graph = kNoGraph;
  ValueId value;
  bool operator==(const ValueRef&) const = default;
};

// GE's While in any of its three spellings.
bool IsWhile(const Node& node);
// GE's While and For, and ONNX's Loop and Scan: their slots are tied to each other by position.
bool IsLoop(const Node& node);
// How many inputs steer a GE conditional or For, ahead of those that it passes on.
uint32_t SteeringInputCount(const Node& owner);

// The node's own subgraphs, without those that are in another file.
std::vector<GraphId> SubgraphsOf(const Node& node);
// Null if there is none at that position.
const Graph* SubgraphAt(const Model& model, const Node& node, size_t position);
// Null for a graph without an owner.
const Node* OwnerOf(const Model& model, const Graph& graph);
const Graph& OutermostGraph(const Model& model, const Graph& graph);

// The owner's input that GE passes as argument number `index`.
int64_t OwnerInputForArgument(const Node& owner, int64_t index);
// The owner's input that feeds a GE input or an ONNX capture: its kParentIndex, or else what its
// `index` implies. Nothing for other nodes, or if the owner has no such slot.
std::optional<uint32_t> OwnerInputOf(const Model& model, const Graph& graph, NodeId id);
// The slots that take the graph's results, in order: the inputs of its output node, or else of its
// return nodes. None if it lists its outputs instead.
std::vector<SlotId> ResultSlotsOf(const Graph& graph);
// The kParentIndex of one of those: on its descriptor, or on the return node.
std::optional<int64_t> StoredBindingOf(const Graph& graph, SlotId result);
// The owner's output that one of those fills: its stored binding, or else what its position
// implies. Nothing for a While's condition and for the results of ONNX's loops.
std::optional<uint32_t> OwnerOutputOf(const Model& model, const Graph& graph, SlotId result);
// What feeds OwnerInputOf, one level up.
std::optional<ValueRef> OuterSourceOf(const Model& model, const Graph& graph, NodeId id);

// Whether the node has kParentIndex (for an output node: on some input) and shares memory with the
// owner's slot. It does not if the owner has an unknown shape and is in the root or a dynamic
// graph.
bool IsSubgraphInput(const Model& model, const Graph& graph, NodeId id);
bool IsSubgraphOutput(const Model& model, const Graph& graph, NodeId id);

// Whether a bound input of a While's subgraph is not handed straight back as its own next value.
bool IsVaryingLoopInput(const Model& model, const Graph& graph, NodeId id);

// In all of the owner's subgraphs. These take time linear in the size of those.
std::vector<NodeRef> InputsBoundTo(const Model& model, const Node& owner, uint32_t input);
std::vector<NodeRef> SubgraphOutputsOf(const Model& model, const Node& owner);

}  // namespace graphport
