// The IR to GE's ONNX-shaped view, as the GE of 2026 writes it at level 1.
#pragma once

#include "absl/status/statusor.h"
#include "graphport/converters/weights/weight_files.h"
#include "graphport/converters/wire/document.h"
#include "graphport/ir/model.h"

namespace graphport::ge_view {

// Fails on an ONNX node: the view drops the attributes that would carry it.
absl::Status CheckNodes(const Model& model);

// The model must be prepared as for any GE file. The document is in ONNX's schema, and borrows
// from the model.
absl::StatusOr<wire::OutputDocument> Export(Model& model, const WeightFiles& files);

}  // namespace graphport::ge_view
