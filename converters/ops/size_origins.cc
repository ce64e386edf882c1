#include "graphport/converters/ops/size_origins.h"

#include <algorithm>
#include <vector>

#include "graphport/converters/ops/output_graphs.h"
#include "graphport/converters/ops/value_state.h"

namespace graphport::ops {

bool IsMadeOfSizes(Value list) {
  // This keeps translation linear.
  constexpr size_t kMostVisited = 200;
  const ValueState& state = list.state();
  if (!state.id || !state.elements || std::ranges::count(*state.elements, 0, &Dim::size) != 0)
    return false;
  std::vector<NodeId> queue = {state.id.node};
  for (size_t next = 0; next < queue.size(); ++next) {
    const Node& node = state.scope->graph.node(queue[next]);
    if (node.role == Role::kConstant || node.type == "Shape" || node.type == "Size") continue;
    if (node.role != Role::kOperator || !node.subgraphs.empty() || queue.size() > kMostVisited)
      return false;
    for (const Input& input : node.inputs) {
      if (input.source && std::ranges::count(queue, input.source.node) == 0)
        queue.push_back(input.source.node);
    }
  }
  return true;
}

}  // namespace graphport::ops
