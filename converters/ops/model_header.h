// A translated model's opset imports and descriptive fields.
#pragma once

#include <vector>

#include "graphport/ir/model.h"

namespace graphport::ops {

// What an ONNX model says of itself, or said before it was translated to GE.
struct OnnxHeader {
  std::vector<Opset> opsets;
  std::string_view fields;  // Of the ModelProto: its domain, version, doc string and metadata.

  // Of the standard domain; 0 if it has none.
  int opset() const;
};

OnnxHeader ReadOnnxHeader(Model& model);

// For a model whose root has just been translated. Only `keeps_imports` keeps other domains.
void WriteOnnxHeader(const OnnxHeader& header, int opset, bool keeps_imports, Model& model);
void WriteGeHeader(const OnnxHeader& header, bool keeps_imports, Model& model);

}  // namespace graphport::ops
