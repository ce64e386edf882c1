// A node is late for a predicate if a Switch on that predicate reaches it. The predicate's gate
// cannot wait for such a node.
#pragma once

#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "graphport/ir/graph.h"
#include "graphport/passes/control_flow/switch_families.h"

namespace graphport::streams {

// Knows only about each Switch's source and control predecessors.
class LateNodes {
 public:
  // The graph must have no cycle, and is not changed.
  LateNodes(Graph& graph, const std::vector<SwitchInfo>& switches);

  bool IsLate(NodeId id, const SwitchInfo& info) const {
    return late_.contains(std::pair(info.predicate.node, id));
  }

 private:
  absl::flat_hash_set<std::pair<NodeId, NodeId>> late_;
};

}  // namespace graphport::streams
