// Cuts a model's root graph into parts.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "graphport/passes/tuning/policies.h"
#include "graphport/tools/tuning/part.h"

namespace graphport::tuning {

enum class PartForm : uint8_t {
  kRunnable,      // Each cut is an output of one part and an input of another.
  kPlaceHolders,  // Each cut is an End and a PlaceHolder. Such parts neither run nor merge.
};

// The parts come in an order in which they can run, and share the model's weights. ONNX parts pass
// values by name, and are cut only at values whose type and rank are known.
absl::StatusOr<std::vector<Part>> Split(Model model, const Policy& policy,
                                        PartForm form = PartForm::kRunnable);

}  // namespace graphport::tuning
