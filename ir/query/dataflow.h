// Recognises GE's dataflow control flow, also in its `Ref` forms and inside a `FrameworkOp`.
#pragma once

#include <string_view>

#include "graphport/ir/node.h"

namespace graphport {

// On a Merge and a NextIteration whose edge has been cut: the name of the other.
inline constexpr std::string_view kNextIterationNode = "_next_iteration_node";

inline bool IsGeOperatorOrRef(const Node& node, std::string_view wanted) {
  std::string_view type = OperatorType(node);
  if (type.starts_with("Ref")) type.remove_prefix(3);
  return type == wanted && node.family() == Family::kGe;
}

inline bool IsEnter(const Node& node) { return IsGeOperatorOrRef(node, "Enter"); }
inline bool IsExit(const Node& node) { return IsGeOperatorOrRef(node, "Exit"); }
inline bool IsMerge(const Node& node) { return IsGeOperatorOrRef(node, "Merge"); }
inline bool IsSwitch(const Node& node) { return IsGeOperatorOrRef(node, "Switch"); }
inline bool IsNextIteration(const Node& node) { return IsGeOperatorOrRef(node, "NextIteration"); }
inline bool IsLoopCond(const Node& node) {
  return OperatorType(node) == "LoopCond" && node.family() == Family::kGe;
}

}  // namespace graphport
