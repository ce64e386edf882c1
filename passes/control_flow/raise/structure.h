// Finds the conditionals and loops in dataflow, and the condition under which each node runs.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "graphport/ir/graph.h"
#include "graphport/passes/control_flow/node_maker.h"

namespace graphport::control_flow {

// One of the two sides of a construct. Construct 0 stands for the graph itself.
struct Context {
  static constexpr uint32_t kFalse = 0;
  static constexpr uint32_t kTrue = 1;
  static constexpr uint32_t kHeader = 0;  // The part of a loop that also runs for the last test.
  static constexpr uint32_t kBody = 1;

  uint32_t construct = 0;
  uint32_t side = 0;

  auto operator<=>(const Context&) const = default;
};

// A loop, or all the conditionals on one predicate in one context.
struct Construct {
  Context parent;
  int depth = 0;
  bool is_loop = false;
  std::string_view name;  // Of a loop's frame.
  NodeId test = kNoNode;
  bool has_scalar_predicate = false;
};

enum class Part : uint8_t {
  kOrdinary,
  kTest,      // Its input is the predicate of its construct.
  kJoin,      // A result of a conditional; its inputs are the values of the two sides.
  kVariable,  // Its inputs are the first value and the next.
  kFinal,     // Gives the value that its input has at the loop's last test.
};

struct Placement {
  Part part = Part::kOrdinary;
  Context home;
};

struct Structure {
  std::vector<Construct> constructs;  // Each after its parent.
  std::vector<Placement> placements;  // By node.

  const Placement& of(NodeId id) const { return placements[IndexOf(id)]; }
  int DepthOf(Context context) const { return constructs[context.construct].depth; }
  // Where the node's outputs and its completion can be seen.
  Context OutputContext(NodeId id) const {
    const auto [part, home] = of(id);
    return part == Part::kJoin || part == Part::kFinal ? constructs[home.construct].parent : home;
  }
};

// Switch, Merge, Enter, Exit, NextIteration or LoopCond, in any form.
bool IsDataflowControl(const Node& node);

// Leaves no dataflow operators, only the parts above. Nodes then read outer values directly, so the
// graph means nothing without the result. Fails unless every dead value ends at a proper Merge.
absl::StatusOr<Structure> FindStructure(Graph& graph, NodeMaker& maker);

}  // namespace graphport::control_flow
