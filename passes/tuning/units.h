// The pieces of a graph that a split may not cut.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/functional/function_ref.h"
#include "graphport/ir/graph.h"

namespace graphport::tuning {

// Inputs and constants join the first part that reads them, and the result list joins the last.
bool IsLoose(const Graph& graph, NodeId id);

struct Units {
  static constexpr uint32_t kLoose = UINT32_MAX;

  // Each comes after those that it reads, and close to them.
  std::vector<std::vector<NodeId>> members;
  std::vector<uint32_t> of_node;

  // Calls `visit(unit, edge)` for each edge into `unit` from another. A control edge has no index.
  void ForEachProducer(const Graph& graph, uint32_t unit,
                       absl::FunctionRef<void(uint32_t, ValueId)> visit) const;
};

// A node is a unit of its own, unless it is in a dataflow loop, on a cycle, or joined to others by
// a value that `can_cut` refuses.
Units FindUnits(const Graph& graph, absl::FunctionRef<bool(ValueId)> can_cut);

}  // namespace graphport::tuning
