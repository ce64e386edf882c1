// InlineCalls, with ONNX's knowledge of which operators changed between two opsets.
#pragma once

#include "absl/status/statusor.h"
#include "graphport/ir/model.h"

namespace graphport {

absl::StatusOr<bool> InlineCallsWithSchemas(Model& model);

}  // namespace graphport
