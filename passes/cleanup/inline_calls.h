// Replaces GE's PartitionedCall nodes and the calls of ONNX's local functions with their bodies, at
// any depth, and erases the functions. The new names start with the call's: "call/inner/add".
//
// Refused before any work: recursion, and expansions beyond kMostExpandedNodes. Also refused: a
// graph passed as an attribute, and an operator that differs between the function's opset and the
// model's. A call stays if its body is in another file; see Splicer for the other cases.
#pragma once

#include <cstdint>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "graphport/ir/model.h"

namespace graphport {

// Whether an ONNX node means the same under two different versions of its domain.
using SameInOpsets = absl::FunctionRef<bool(const Node& node, int64_t one, int64_t other)>;

absl::StatusOr<bool> InlineCallsAcrossOpsets(Model& model, SameInOpsets is_same);

// Takes every operator to differ between versions.
absl::StatusOr<bool> InlineCalls(Model& model);

}  // namespace graphport
