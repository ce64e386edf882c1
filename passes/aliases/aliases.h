// Divides the input and output slots of a GE model into the classes that must share memory.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "graphport/ir/model.h"

namespace graphport {

struct SlotRef {
  GraphId graph;
  NodeId node;
  uint32_t index;
  bool is_output;
};

// The input that an output's descriptor says it reuses. The IR does not model those fields, so pass
// ge_io::ReusedInputOf.
using ReusedInput = absl::FunctionRef<std::optional<int64_t>(const Type&)>;

// Every slot is in exactly one class, whatever the order of the nodes. It takes near-linear time.
absl::StatusOr<std::vector<std::vector<SlotRef>>> FindAliases(const Model& model,
                                                              ReusedInput reused_input);

}  // namespace graphport
