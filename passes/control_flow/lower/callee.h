// A subgraph that is about to be copied into its owner's graph, with its bindings checked.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "graphport/ir/model.h"

namespace graphport::control_flow {

struct Callee {
  const Graph* graph = nullptr;
  std::vector<uint32_t>
      operand_of_input;                  // By node: the owner's input that a Data node stands for.
  std::vector<NodeId> input_of_operand;  // One of those, or none.
  std::vector<uint32_t> result_positions;  // For each output, its place among ResultsOf.
  std::vector<bool> hands_on;              // For each output: it is the operand of its number.
  std::vector<bool> reads;                 // By operand.
};

// Fails unless the subgraph is there, reads only operands that exist, and gives `result_count`
// results.
absl::StatusOr<Callee> BindCallee(const Model& model, const Graph& graph, NodeId owner,
                                  size_t subgraph, size_t result_count);

}  // namespace graphport::control_flow
