// The IR to an ONNX document.
#pragma once

#include "absl/status/statusor.h"
#include "graphport/converters/weights/weight_files.h"
#include "graphport/converters/wire/document.h"
#include "graphport/ir/model.h"

namespace graphport::onnx_io {

// The model must be prepared and hold only ONNX nodes. The document borrows from it.
absl::StatusOr<wire::OutputDocument> Export(const Model& model, const WeightFiles& files);

}  // namespace graphport::onnx_io
