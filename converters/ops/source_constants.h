// Reads a source graph's constant nodes.
#pragma once

#include <string_view>

#include "graphport/converters/ops/translator.h"

namespace graphport::ops {

// The value of an ONNX initializer, an ONNX input's default or a GE constant, in its logical
// layout.
Value SourceConstant(Translator& translator, const Graph& graph, NodeId id, std::string_view name);

}  // namespace graphport::ops
