// The IR to a GE document.
#pragma once

#include "absl/status/statusor.h"
#include "graphport/converters/weights/weight_files.h"
#include "graphport/converters/wire/document.h"
#include "graphport/ir/model.h"

namespace graphport::ge_io {

// The model must be prepared and hold only GE nodes. The document borrows from it.
absl::StatusOr<wire::OutputDocument> Export(Model& model, const WeightFiles& files);

}  // namespace graphport::ge_io
