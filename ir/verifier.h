// Checks a model's invariants, in linear time, and collects everything that is wrong:
//
// - Every edge joins existing slots, and is in its source's list of uses exactly once.
// - Every subgraph has one owner, does not contain itself, and nests at most kMaxNesting deep.
// - A capture names one of its owner's capture inputs.
// - A payload has the length that its type needs.
// - An ONNX graph has no cycle, and every one of its results has a source.
//
// Not checked: operator signatures, whether types agree, and cycles in GE graphs, which GE loads.
#pragma once

#include "graphport/ir/finding.h"
#include "graphport/ir/model.h"

namespace graphport {

Findings Verify(const Model& model);

// Only the part that makes recursion along nesting safe. It does not look at nodes.
Findings VerifyNesting(const Model& model);

}  // namespace graphport
