// Finds the branches and loops that decide whether, and how often, each node of a graph runs.
//
// It reads dataflow, streams, and every stage between. A control edge is safe if its source is in
// no branch or loop that its target is outside; otherwise the target may wait for ever.
#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "graphport/ir/graph.h"

namespace graphport::parallel_group {

// A node in a loop's body, or in its tail between the last test and an Exit, is in its round too.
enum class Side : uint8_t { kFalse, kTrue, kRound, kBody, kTail };

struct Branch {
  uint32_t construct = 0;
  Side side = Side::kFalse;

  bool is_loop() const { return side >= Side::kRound; }
  auto operator<=>(const Branch&) const = default;
};

// Sorted. A node runs only if all of these do.
using Guard = absl::Span<const Branch>;

inline bool Includes(Guard whole, Guard part) { return std::ranges::includes(whole, part); }
inline bool Includes(Guard whole, Branch part) { return std::ranges::binary_search(whole, part); }
bool AreExclusive(Guard a, Guard b);

// A loop, or all conditionals on one predicate. Lists are in the graph's order.
struct Construct {
  absl::InlinedVector<NodeId, 2> ends;  // Its Merges, or a loop's Exits.
  // The rest are for loops.
  absl::InlinedVector<NodeId, 2> nexts;
  absl::InlinedVector<NodeId, 2> tail_starts;
  NodeId enter = kNoNode;  // This and `merge` are those of its first variable.
  NodeId merge = kNoNode;
  NodeId test = kNoNode;
  uint32_t rank = 0;  // Higher than that of the loops around it.
};

// Whether the StreamSwitch starts a side of a loop, and not of a conditional.
bool IsLoopSwitch(const Graph& graph, const Node& stream_switch);

class Guards {
 public:
  static constexpr size_t kMostBranches = 512;

  // `sorted` has all nodes, in a topological order.
  Guards(const Graph& graph, absl::Span<const NodeId> sorted);

  // False in or after more than kMostBranches nested branches.
  bool IsKnown(NodeId id) const { return states_[IndexOf(id)].own != kUnknown; }
  Guard of(NodeId id) const { return sets_[states_[IndexOf(id)].own]; }
  uint32_t PositionOf(NodeId id) const { return states_[IndexOf(id)].position; }
  const std::vector<Construct>& constructs() const { return constructs_; }

 private:
  class Finder;
  using Set = absl::InlinedVector<Branch, 2>;

  // Places in `sets_`.
  static constexpr uint32_t kEmpty = 0;
  static constexpr uint32_t kUnknown = 1;

  struct State {
    uint32_t own = kEmpty;
    uint32_t position = 0;
  };

  std::deque<Set> sets_{2};
  std::vector<State> states_;  // By node.
  std::vector<Construct> constructs_;
};

}  // namespace graphport::parallel_group
