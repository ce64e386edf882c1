// If and While take any tensor with elements as true, but a Switch reads a bool. These convert.
#pragma once

#include <string_view>

#include "graphport/ir/graph.h"
#include "graphport/passes/control_flow/node_maker.h"

namespace graphport::control_flow {

// Whether the value's descriptor was written down, and not left for shape inference.
bool HasStatedType(const Graph& graph, ValueId value);

// A descriptor without dimensions is not enough: it also means "not inferred yet".
bool IsKnownScalar(const Graph& graph, ValueId value);

bool MayHaveOneElement(const Type* type);

// These two add nodes whose names start with `prefix`, and return a bool scalar.

// What a Switch makes of the predicate. Unless it is described as a scalar, the nodes fail to run
// on any other number of elements than one.
ValueId FirstElement(NodeMaker& maker, Graph& graph, ValueId predicate, std::string_view prefix);

// What If and While make of the condition, which must not be a string scalar.
ValueId TruthOf(NodeMaker& maker, Graph& graph, ValueId condition, std::string_view prefix);

}  // namespace graphport::control_flow
