#include "graphport/ir/query/ge_order.h"

#include <algorithm>
#include <deque>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status_macros.h"
#include "graphport/ir/finding.h"
#include "graphport/ir/order.h"
#include "graphport/ir/query/neighbours.h"
#include "graphport/ir/query/subgraphs.h"

namespace graphport {
namespace {

bool StartsEarly(const Node& node) {
  const std::string_view type = OperatorType(node);
  return node.role == Role::kInput || GeRoleOf(type) == Role::kInput || type == "Input" ||
         type == "Send" || type == "Recv";
}

class Sorter {
 public:
  Sorter(const Graph& graph, GeOrder order)
      : graph_(graph), order_(order), waiting_(graph.id_limit()) {}

  // Leaves out the nodes in and after a cycle.
  std::vector<NodeId> Run(absl::Span<const NodeId> declared_inputs) {
    std::vector<NodeId> placed;
    placed.reserve(graph_.node_count());
    for (const NodeId source : Sources(declared_inputs)) {
      ready_.push_back(source);
      while (!ready_.empty()) {
        placed.push_back(TakeReady());
        ReleaseSuccessors(placed.back());
      }
    }
    return placed;
  }

 private:
  bool depth_first() const {
    return order_ == GeOrder::kDepthFirst || order_ == GeOrder::kDepthFirstReversed;
  }

  auto Name() const {
    return [this](NodeId id) { return graph_.node(id).name; };
  }

  uint32_t CountEdgesInto(NodeId id) const {
    uint32_t count = 0;
    ForEachPredecessor(graph_, id, [&](NodeId /*before*/) { ++count; }, BackEdges::kIgnore);
    return count;
  }

  std::vector<NodeId> Sources(absl::Span<const NodeId> declared_inputs) {
    std::vector<NodeId> sources;
    for (const NodeId id : graph_.nodes()) {
      waiting_[IndexOf(id)] = CountEdgesInto(id);
      if (waiting_[IndexOf(id)] == 0) sources.push_back(id);
    }
    absl::flat_hash_map<NodeId, size_t> ranks;
    for (const NodeId id : declared_inputs) ranks.try_emplace(id, ranks.size());
    const auto is_declared = [&](NodeId id) { return ranks.contains(id); };
    if (order_ == GeOrder::kByName) {
      std::ranges::stable_sort(std::ranges::stable_partition(sources, is_declared), {}, Name());
    } else {
      std::ranges::stable_partition(sources,
                                    [&](NodeId id) { return StartsEarly(graph_.node(id)); });
    }
    std::vector<NodeId> declared;
    std::ranges::copy_if(sources, std::back_inserter(declared), is_declared);
    std::ranges::sort(declared, {}, [&](NodeId id) { return ranks.at(id); });
    auto next = declared.begin();
    for (NodeId& source : sources) {
      if (is_declared(source)) source = *next++;
    }
    return sources;
  }

  NodeId TakeReady() {
    const NodeId id = depth_first() ? ready_.back() : ready_.front();
    depth_first() ? ready_.pop_back() : ready_.pop_front();
    return id;
  }

  void ReleaseSuccessors(NodeId id) {
    const Node& node = graph_.node(id);
    const auto ready_before = std::ssize(ready_);
    for (uint32_t i = 0; i < node.outputs.size() && !IsLoopBack(node); ++i) {
      for (const SlotId use : graph_.uses({id, i})) consumers_.push_back(use.node);
      ReleaseConsumers();
    }
    for (const NodeId to : graph_.control_outputs(id)) consumers_.push_back(to);
    ReleaseConsumers();
    if (!depth_first() && std::ssize(ready_) > ready_before + 1) {
      std::ranges::stable_sort(ready_.begin() + ready_before, ready_.end(), {}, Name());
    }
  }

  void ReleaseConsumers() {
    const auto ready_before = std::ssize(ready_);
    for (const NodeId consumer : consumers_) {
      if (--waiting_[IndexOf(consumer)] == 0) ready_.push_back(consumer);
    }
    consumers_.clear();
    if (order_ == GeOrder::kDepthFirstReversed) {
      std::reverse(ready_.begin() + ready_before, ready_.end());
    }
  }

  const Graph& graph_;
  GeOrder order_;
  std::vector<uint32_t> waiting_;  // By node: its edges from nodes that are not placed yet.
  std::deque<NodeId> ready_;
  std::vector<NodeId> consumers_;
};

// Returns whether a number changed.
bool NumberFrom(Model& model, Graph& graph, int64_t& next) {
  bool changed = false;
  for (const NodeId id : graph.nodes()) {
    changed |= graph.node(id).number != next;
    graph.SetNumber(id, next++);
    for (const GraphId subgraph : SubgraphsOf(graph.node(id))) {
      changed |= NumberFrom(model, model.graph(subgraph), next);
    }
  }
  return changed;
}

}  // namespace

absl::StatusOr<std::vector<NodeId>> GeOrderOf(const Graph& graph, GeOrder order,
                                              absl::Span<const NodeId> declared_inputs) {
  std::vector<NodeId> nodes = Sorter(graph, order).Run(declared_inputs);
  if (nodes.size() == graph.node_count()) return nodes;
  const std::vector<NodeId> cycle = TopologicalOrder(graph).cycle;
  return ErrorAt(graph, cycle.front(), DescribeCycle(graph, cycle));
}

absl::StatusOr<bool> SortModel(Model& model, GeOrder order) {
  const std::vector<GraphId> graphs = model.graphs();
  std::vector<std::vector<NodeId>> orders(graphs.size());
  for (size_t i = 0; i < graphs.size(); ++i) {
    ABSL_ASSIGN_OR_RETURN(orders[i], GeOrderOf(model.graph(graphs[i]), order));
  }
  bool changed = false;
  for (size_t i = 0; i < graphs.size(); ++i) {
    changed |= orders[i] != model.graph(graphs[i]).nodes();
    model.graph(graphs[i]).SetOrder(std::move(orders[i]));
  }
  int64_t next = 0;
  for (const GraphId id : graphs) {
    if (model.graph(id).owner_graph() == kNoGraph)
      changed |= NumberFrom(model, model.graph(id), next);
  }
  return changed;
}

void NumberNodes(Model& model, Graph& root) {
  int64_t next = 0;
  NumberFrom(model, root, next);
}

}  // namespace graphport
