// Adds a constant to an ONNX graph, in a form that its place and the IR version allow.
#pragma once

#include <string_view>

#include "graphport/ir/model.h"

namespace graphport::onnx_io {

ValueId AddConstant(const Model& model, Graph& graph, const Tensor* tensor, std::string_view name);

}  // namespace graphport::onnx_io
