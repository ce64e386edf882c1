// Policies decide which part each unit goes in. They know nothing of how a graph is cut.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "graphport/ir/model.h"
#include "graphport/passes/tuning/units.h"

namespace graphport::tuning {

// No part reads a later one.
struct Assignment {
  std::vector<uint32_t> part_of_unit;
  std::vector<bool> is_tuned;  // By part; there is at least one.
};

// It is applied to the root graph.
using Policy = std::function<absl::StatusOr<Assignment>(const Model&, const Units&)>;

// Exactly so many parts, whose sizes are within a fifth of equal where units allow, cut where the
// fewest values cross.
Policy ByCount(size_t count);

// Parts that stay within the budget, unless one unit exceeds it. Loose nodes are not counted as
// nodes, and a weight counts for the first unit that reads it.
Policy ByNodeBudget(int64_t nodes);
Policy ByWeightBudget(int64_t bytes);

// As few parts as order allows, each either all tuned or not. A unit is tuned if any of its nodes
// is.
Policy BySelection(std::function<bool(const Graph&, NodeId)> is_tuned);

// Parts of one engine each, as GE's attributes name it. Those of the AI core are tuned.
Policy ByEngine();

// `text` has a line for each operator: its name, and then any word that labels its part.
Policy ByList(std::string text);

// By node id.
std::vector<uint32_t> PartOfEachNode(const Graph& graph, const Units& units,
                                     const Assignment& assignment);

}  // namespace graphport::tuning
