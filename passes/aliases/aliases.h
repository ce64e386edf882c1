// Divides the input and output slots of a GE model into the classes that must share memory.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "graphport/ir/model.h"

namespace graphport {

struct SlotRef {
  GraphId graph;
  NodeId node;
  uint32_t index;
  bool is_output;
};

// Every slot is in exactly one class, whatever the order of the nodes. It takes near-linear time.
absl::StatusOr<std::vector<std::vector<SlotRef>>> FindAliases(const Model& model);

}  // namespace graphport
