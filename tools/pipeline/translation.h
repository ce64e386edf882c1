// Translation, with the passes that it needs.
#pragma once

#include "absl/status/statusor.h"
#include "graphport/converters/ops/translate.h"

namespace graphport {

// Like Translate, but first raises dataflow control flow, which ONNX does not have.
absl::StatusOr<TranslateReport> RaiseAndTranslate(Model& model, Family target,
                                                  const TranslateOptions& options = {});

}  // namespace graphport
