// A graph's inputs, constants and results, found the same way for both families.
#pragma once

#include <string_view>
#include <vector>

#include "graphport/ir/graph.h"

namespace graphport {

// A constant's tensor, or an ONNX input's default.
inline constexpr std::string_view kValue = "value";
// The content of a GE `FileConstant`. It exists only in memory: exporters write it to a file.
inline constexpr std::string_view kFileValue = "_graphport_file_value";
// On a subgraph's input or capture: the owner's input that feeds it. On the type of an input of a
// GE subgraph's output node: the owner's output that it fills.
inline constexpr std::string_view kParentIndex = "_parent_node_index";

// The arguments in order, without captures and without constants that ONNX lists as inputs.
std::vector<NodeId> InputsOf(const Graph& graph);

// The first node with Role::kOutput, or none.
NodeId OutputNodeOf(const Graph& graph);

// The results in order: the output node's inputs, or else GE's listed outputs and return nodes.
// An empty slot, or a listed output that its node lacks, gives an empty id.
std::vector<ValueId> ResultsOf(const Graph& graph);

// The dense tensor that a constant, or ONNX's Constant operator, gives. Null for other nodes, and
// for a GE constant that was dumped without one. The payload may still be absent.
const Tensor* ConstantOf(const Node& node);

}  // namespace graphport
