// Where the members of parallel groups stand among a graph's lowered conditionals.
#pragma once

#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "graphport/ir/graph.h"
#include "graphport/passes/parallel_group/guards.h"

namespace graphport::parallel_group {

struct Member {
  // Outside all branches.
  Member(NodeId id, Guard guard) : node(id), end(id), starts{id}, guard(guard) {}

  NodeId node;
  NodeId end;                             // To run after the member, wait for this.
  absl::InlinedVector<NodeId, 2> starts;  // To run before it, make these wait.
  absl::InlinedVector<ValueId, 1> gates;  // What the StreamSwitches of those conditionals test.
  Guard guard;
};

inline bool CanWait(const Node& node) { return OperatorType(node) != "Data"; }

// Describes each of `nodes`, in their order. The graph must be sorted.
absl::StatusOr<std::vector<Member>> DescribeMembers(const Graph& graph, const Guards& guards,
                                                    absl::Span<const NodeId> nodes);

}  // namespace graphport::parallel_group
