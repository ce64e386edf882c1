// What is certain of a result's shape although its sizes or axes come only at run time.
#pragma once

#include <optional>
#include <vector>

#include "graphport/converters/ops/op.h"

namespace graphport::ops {

// For the ONNX operators whose own inference then gives not even a rank.
std::optional<std::vector<Dim>> PartialShapeOf(const OpCall& call);

}  // namespace graphport::ops
