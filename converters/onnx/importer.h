// An ONNX document to the IR, faithfully.
#pragma once

#include <string_view>

#include "graphport/converters/onnx/decoder.h"
#include "graphport/converters/wire/document.h"
#include "graphport/ir/finding.h"
#include "graphport/ir/model.h"

namespace graphport::onnx_io {

// Fills an empty model, whose pool must keep the document's bytes. The document must have a graph.
// What cannot be linked is reported and left out.
void Import(const wire::Document& document, WeightReader& weights, Model& model,
            Findings& findings);

// Adds a FunctionProto to the model, as a graph that nothing owns.
Graph& ImportFunction(std::string_view message, Decoder& decoder, Model& model, Findings& findings);

}  // namespace graphport::onnx_io
