// Decides which nodes share an If or a While.
//
// A predicate may need several Ifs, because one of its conditionals can feed another. So nodes are
// first joined only by their edges, innermost first, and such pieces then share an If where neither
// waits for the other.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "graphport/passes/control_flow/raise/structure.h"

namespace graphport::control_flow {

struct Region {
  uint32_t construct = 0;
  uint32_t parent = 0;
};

struct Regions {
  std::vector<Region> list;       // Each after its parent. The first is the graph itself.
  std::vector<uint32_t> of_node;  // The test of a conditional is in none of its regions.
};

// Fails if a region would have to wait for its own result.
absl::StatusOr<Regions> FindRegions(const Graph& graph, const Structure& structure);

}  // namespace graphport::control_flow
