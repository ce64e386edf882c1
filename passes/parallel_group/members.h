// Where the members of parallel groups stand among a graph's lowered conditionals.
#pragma once

#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "graphport/ir/graph.h"

namespace graphport::parallel_group {

// One side of a conditional.
struct Branch {
  ValueId gate;  // What its StreamSwitch tests.
  bool side = false;

  bool operator==(const Branch&) const = default;
};

struct Member {
  // Outside all branches.
  explicit Member(NodeId id) : node(id), end(id), starts{id} {}

  NodeId node;
  NodeId end;                               // To run after the member, wait for this.
  absl::InlinedVector<NodeId, 2> starts;    // To run before it, make these wait.
  absl::InlinedVector<Branch, 1> branches;  // It runs only if all of these do.
};

inline bool CanWait(const Node& node) { return OperatorType(node) != "Data"; }

// Describes each of `nodes`, in their order. The graph must be sorted.
absl::StatusOr<std::vector<Member>> DescribeMembers(const Graph& graph,
                                                    absl::Span<const NodeId> nodes);

}  // namespace graphport::parallel_group
