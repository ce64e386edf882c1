// Groups a graph's Switches by the predicate that really steers them.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "graphport/ir/graph.h"

namespace graphport::streams {

// A Switch's outputs.
inline constexpr uint32_t kFalseSide = 0;
inline constexpr uint32_t kTrueSide = 1;

enum class FamilyKey : uint8_t {
  kPredicate,
  // Also the number that ends `_hccl_fused_group`, as with GE's `ge.exec.isTailingOptimization`.
  kPredicateAndFusedGroup,
};

struct SwitchInfo {
  static constexpr uint32_t kNoFamily = UINT32_MAX;

  NodeId node;
  ValueId source;               // Its data, from before any other Switch.
  ValueId predicate;            // From before any Switch or copy.
  uint32_t family = kNoFamily;  // None if nothing reads it.
};

struct SwitchFamilies {
  // Both are in node order. A family lists places in `switches`.
  std::vector<SwitchInfo> switches;
  std::vector<absl::InlinedVector<uint32_t, 2>> families;
};

inline bool UsesSide(const Node& node, uint32_t side) {
  return side < node.outputs.size() && node.outputs[side].used();
}

bool IsCopy(const Node& node);

// `switches` are all of the graph's, in node order; `sorted` has all its nodes in topological
// order.
absl::StatusOr<SwitchFamilies> FindSwitchFamilies(const Graph& graph,
                                                  absl::Span<const NodeId> switches,
                                                  absl::Span<const NodeId> sorted, FamilyKey key);

}  // namespace graphport::streams
