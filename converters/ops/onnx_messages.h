// IR objects as the messages that libonnx takes, and back.
#pragma once

#include <onnx/onnx_pb.h>

#include "graphport/ir/pool.h"

namespace graphport::ops {

void ToMessage(const Type& type, onnx::TypeProto& message);
void ToMessage(const Tensor& tensor, onnx::TensorProto& message);
// A large tensor is given without its values, and a graph as an empty one.
void ToMessage(const Attribute& attribute, onnx::AttributeProto& message);

// Null for a message that says nothing.
const Type* FromMessage(const onnx::TypeProto& message, Pool& pool);

// Whether inference may look at a tensor's values: those of shapes, axes and scales.
bool IsShort(const Type& type);

}  // namespace graphport::ops
