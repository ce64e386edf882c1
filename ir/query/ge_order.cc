#include "graphport/ir/query/ge_order.h"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "absl/status/status_macros.h"
#include "graphport/ir/finding.h"
#include "graphport/ir/order.h"
#include "graphport/ir/query/neighbours.h"

namespace graphport {
namespace {

bool IsEarlySource(const Node& node) {
  const std::string_view type = OperatorType(node);
  return GeRoleOf(type) == Role::kInput || type == "Input" || type == "Send" || type == "Recv";
}

absl::StatusOr<bool> SortAndNumber(Model& model, Graph& graph, int64_t& next_number) {
  ABSL_ASSIGN_OR_RETURN(std::vector<NodeId> order, DepthFirstOrder(graph));
  bool changed = order != graph.nodes();
  for (const NodeId id : order) {
    changed |= graph.node(id).number != next_number;
    graph.SetNumber(id, next_number++);
    for (const Subgraph& subgraph : graph.node(id).subgraphs) {
      if (!model.contains(subgraph.id)) continue;
      ABSL_ASSIGN_OR_RETURN(const bool changed_below,
                            SortAndNumber(model, model.graph(subgraph.id), next_number));
      changed |= changed_below;
    }
  }
  graph.SetOrder(std::move(order));
  return changed;
}

}  // namespace

absl::StatusOr<std::vector<NodeId>> DepthFirstOrder(const Graph& graph) {
  std::vector<uint32_t> waiting_edges(graph.id_limit());
  std::vector<NodeId> ready;
  for (const NodeId id : graph.nodes()) {
    uint32_t& count = waiting_edges[IndexOf(id)];
    ForEachPredecessor(graph, id, [&](NodeId /*producer*/) { ++count; }, BackEdges::kIgnore);
    if (count == 0) ready.push_back(id);
  }
  std::ranges::stable_partition(ready, [&](NodeId id) { return IsEarlySource(graph.node(id)); });
  std::ranges::reverse(ready);
  const auto release = [&](NodeId id) {
    if (--waiting_edges[IndexOf(id)] == 0) ready.push_back(id);
  };
  std::vector<NodeId> order;
  order.reserve(graph.node_count());
  while (!ready.empty()) {
    order.push_back(ready.back());
    ready.pop_back();
    ForEachSuccessor(graph, order.back(), release, BackEdges::kIgnore);
  }
  if (order.size() == graph.node_count()) return order;
  const std::vector<NodeId> cycle = TopologicalOrder(graph).cycle;
  return ErrorAt(graph, cycle.front(), DescribeCycle(graph, cycle));
}

absl::StatusOr<bool> SortModel(Model& model) {
  bool changed = false;
  int64_t next_number = 0;
  for (const GraphId id : model.graphs()) {
    if (model.graph(id).owner_graph() != kNoGraph) continue;
    ABSL_ASSIGN_OR_RETURN(const bool changed_this,
                          SortAndNumber(model, model.graph(id), next_number));
    changed |= changed_this;
  }
  return changed;
}

}  // namespace graphport
