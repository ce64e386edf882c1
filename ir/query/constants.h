// Follows a value back to where it comes from, out of subgraphs and loops.
#pragma once

#include <optional>

#include "graphport/ir/query/subgraphs.h"

namespace graphport {

// GE's Const and Constant, and ONNX's initializers and Constant operator.
bool IsConstant(const Node& node);

// The constant that the value equals on every pass of every loop around it. It looks through
// constant Enters and bound inputs, and stops at an input that a loop changes.
std::optional<NodeRef> ConstantBehind(const Model& model, const Graph& graph, ValueId value);

// The first node outward that is not a bound input. A loop's input and a root's input end the
// search; nothing for a subgraph's input that is bound to no value.
std::optional<NodeRef> OuterProducerOf(const Model& model, const Graph& graph, NodeId id);

}  // namespace graphport
