// How large a model is once its calls are expanded, found without expanding them.
#pragma once

#include <cstdint>

#include "absl/status/status.h"
#include "graphport/ir/model.h"

namespace graphport {

// What calls may add to a model's own: nodes, and the inputs, outputs and attributes of nodes.
inline constexpr int64_t kMostExpandedNodes = 4'000'000;
inline constexpr int64_t kMostExpandedMembers = 32'000'000;
// For all sparse tensors together.
inline constexpr int64_t kMostDenseBytes = int64_t{16} << 30;

enum class SparseTensors : uint8_t { kStay, kBecomeDense };

// Refuses a root graph whose calls recurse, nest too deep or expand beyond the limits. It takes
// time linear in the model as it is.
absl::Status CheckExpansion(const Model& model, SparseTensors sparse = SparseTensors::kStay);

}  // namespace graphport
