#include "graphport/passes/control_flow/sorting.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "graphport/ir/order.h"

namespace graphport::control_flow {

absl::Status SortKeepingInputs(Graph& graph) {
  std::vector<NodeId> order = graph.nodes();
  std::ranges::stable_partition(order, [&](NodeId id) {
    return graph.node(id).role == Role::kInput || graph.node(id).type == "PlaceHolder";
  });
  std::ranges::stable_partition(order,
                                [&](NodeId id) { return graph.node(id).role != Role::kOutput; });
  graph.SetOrder(std::move(order));
  return Sort(graph);
}

}  // namespace graphport::control_flow
