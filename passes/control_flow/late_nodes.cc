#include "graphport/passes/control_flow/late_nodes.h"

#include <algorithm>
#include <cstdint>

#include "graphport/ir/query/growing_dag.h"
#include "graphport/ir/query/neighbours.h"

namespace graphport::streams {
namespace {

// The Switches on one predicate, by id.
using Siblings = absl::Span<const SwitchInfo* const>;

// Leaves out Switches that are alone on their predicate: nothing before them can be late.
std::vector<Siblings> GroupByPredicate(std::vector<const SwitchInfo*>& switches) {
  std::ranges::sort(switches, {}, [](const SwitchInfo* info) {
    return std::pair(info->predicate.node, info->node);
  });
  std::vector<Siblings> groups;
  for (auto first = switches.begin(); first != switches.end();) {
    const auto last = std::find_if(first, switches.end(), [&](const SwitchInfo* info) {
      return info->predicate.node != (*first)->predicate.node;
    });
    if (last - first > 1) groups.emplace_back(&*first, last - first);
    first = last;
  }
  return groups;
}

// A topological order that holds each Switch back until its siblings are ready too, or nothing else
// is. What is not late then mostly comes before all of them, and needs no search.
std::vector<NodeId> OrderSiblingsTogether(const Graph& graph, const std::vector<Siblings>& groups) {
  struct State {
    uint32_t waiting_edges = 0;
    int32_t group = -1;
    bool is_released = false;
  };
  std::vector<State> states(graph.id_limit());
  for (size_t i = 0; i < groups.size(); ++i) {
    for (const SwitchInfo* info : groups[i]) states[IndexOf(info->node)].group = i;
  }
  std::vector<uint32_t> arrivals(groups.size());
  std::vector<NodeId> held;
  std::vector<NodeId> order;
  order.reserve(graph.node_count());
  const auto release = [&](NodeId id) {
    if (!std::exchange(states[IndexOf(id)].is_released, true)) order.push_back(id);
  };
  const auto arrive = [&](NodeId id) {
    const int32_t group = states[IndexOf(id)].group;
    if (group < 0) {
      release(id);
    } else if (++arrivals[group] < groups[group].size()) {
      held.push_back(id);
    } else {
      for (const SwitchInfo* info : groups[group]) release(info->node);
    }
  };
  for (const NodeId id : graph.nodes()) {
    uint32_t& count = states[IndexOf(id)].waiting_edges;
    ForEachPredecessor(graph, id, [&](NodeId /*producer*/) { ++count; }, BackEdges::kIgnore);
    if (count == 0) arrive(id);
  }
  const auto pass_edge = [&](NodeId id) {
    if (--states[IndexOf(id)].waiting_edges == 0) arrive(id);
  };
  for (size_t placed = 0, oldest = 0; placed < graph.node_count(); ++placed) {
    while (placed == order.size()) release(held[oldest++]);
    ForEachSuccessor(graph, order[placed], pass_edge, BackEdges::kIgnore);
  }
  return order;
}

}  // namespace

LateNodes::LateNodes(Graph& graph, const std::vector<SwitchInfo>& switches) {
  std::vector<const SwitchInfo*> sorted;
  sorted.reserve(switches.size());
  for (const SwitchInfo& info : switches) sorted.push_back(&info);
  const std::vector<Siblings> groups = GroupByPredicate(sorted);
  if (groups.empty()) return;
  GrowingDag dag(graph, OrderSiblingsTogether(graph, groups));
  std::vector<NodeId> sources;
  std::vector<NodeId> targets;
  for (const Siblings siblings : groups) {
    sources.clear();
    targets.clear();
    for (const SwitchInfo* info : siblings) sources.push_back(info->node);
    for (const SwitchInfo* info : siblings) {
      targets.push_back(info->source.node);
      for (const NodeId id : graph.control_inputs(info->node)) {
        if (!std::ranges::binary_search(sources, id)) targets.push_back(id);
      }
    }
    for (const NodeId id : dag.ReachedAmong(sources, targets)) {
      late_.emplace(siblings.front()->predicate.node, id);
    }
  }
}

}  // namespace graphport::streams
