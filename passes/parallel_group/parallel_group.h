// Adds control edges so that the nodes of each `_parallel_group` run one after another.
//
// Afterwards a path joins any two members in a graph, unless they are on opposite sides of a
// conditional or one is a graph input, which never waits. The owner of a subgraph is a member of
// all groups below it. A member in a branch or a loop may not run at all, so others wait for its
// Merge or Exit instead, and the path may use a back edge. The model is sorted before and after, in
// GE's depth-first order.
//
// Rejects a cyclic graph, and members in a branch that has no StreamMerge or is nested.
#pragma once

#include <string_view>

#include "absl/status/statusor.h"
#include "graphport/ir/model.h"

namespace graphport {

// A string attribute: the name of the node's group, which may be empty.
inline constexpr std::string_view kParallelGroupAttribute = "_parallel_group";

// ONNX's inputs, captures, initializers and result lists are not nodes in a file, and do not run.
inline bool CanJoinGroup(const Node& node) {
  return node.family() == Family::kGe || node.role == Role::kOperator;
}

absl::StatusOr<bool> ParallelGroup(Model& model);

}  // namespace graphport
