// Reads a GE node into the form that rules take.
#pragma once

#include "graphport/converters/ops/ge_descriptors.h"
#include "graphport/converters/ops/op.h"
#include "graphport/ir/node.h"

namespace graphport::ops {

// Sets the call's inputs and ports from values in slot order: by the node's port names if it has
// usable ones, or else by position. Values beyond the signature come last.
void AssignPorts(const Values& slots, OpCall& call);

// Refuses a node that kernel fusion has made stand for several.
void RefuseIfFused(const Node& node);

// What the descriptor says of a result. Null if it says nothing; without a rank if it has no sizes,
// because that is also how a descriptor looks before shape inference.
const Type* HintFrom(const Type* descriptor, GeDescriptors& descriptors, Pool& pool);

// Refuses a value whose shape the descriptor contradicts.
void CheckAgainstDescriptor(Value value, const Type* descriptor, GeDescriptors& descriptors);

}  // namespace graphport::ops
