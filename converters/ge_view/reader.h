// Reads GE's ONNX-shaped view (`ge_onnx_*.pbtxt`) by rewriting it as a GE document.
#pragma once

#include "graphport/converters/detect.h"

namespace graphport::ge_view {

// Whether a document in ONNX's schema is such a view. No valid ONNX model is.
bool IsView(const wire::Document& document);

// The result owns all its bytes. What is wrong with the view is reported by its `complete`.
absl::StatusOr<DetectedDocument> ReadView(const wire::Document& view);

}  // namespace graphport::ge_view
