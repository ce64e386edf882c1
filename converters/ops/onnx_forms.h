// The forms that an ONNX operator has had over the opsets. Rules know only the latest.
#pragma once

#include "graphport/converters/ops/onnx_schemas.h"
#include "graphport/converters/ops/op.h"

namespace graphport::ops {

// The oldest opset that translation writes.
inline constexpr int kOldestTargetOpset = 7;

// Turns the attributes that later opsets made inputs into inputs.
OnnxForm Upgrade(const OnnxSchema& schema, OnnxForm form, Builder& builder);

// The form that means the same at `opset`; nothing if there is none. `outputs` are its types.
std::optional<OnnxForm> Downgrade(const OnnxSchema& latest, OnnxForm form, const Types& outputs,
                                  int opset, OnnxSchemas& schemas, Pool& pool);

}  // namespace graphport::ops
