// Follows short integer lists, such as shapes and axes, through operators that ONNX's own data
// propagation leaves out. The nodes stay; rules and inference merely know their values.
#pragma once

#include "graphport/converters/ops/onnx_schemas.h"
#include "graphport/converters/ops/op.h"

namespace graphport::ops {

void FoldElements(const OpCall& call, Inferred& result, Pool& pool);

// Such a sequence suits any shape of item, so it takes that of the first one that it is given.
bool IsEmptySequence(Value value);

}  // namespace graphport::ops
