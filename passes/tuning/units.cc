#include "graphport/passes/tuning/units.h"

#include <algorithm>

#include "graphport/ir/order.h"
#include "graphport/ir/query/dataflow.h"

namespace graphport::tuning {
namespace {

constexpr uint32_t kNone = UINT32_MAX;

template <typename Visit>
void ForEachEdgeInto(const Graph& graph, NodeId id, Visit visit) {
  for (const Input& input : graph.node(id).inputs) {
    if (input.source) visit(input.source);
  }
  for (const NodeId from : graph.control_inputs(id)) visit(ValueId{from, kNone});
}

// Everything that an Enter reaches before the matching Exit. `nodes` are in topological order.
std::vector<int> LoopDepths(const Graph& graph, const std::vector<NodeId>& nodes) {
  std::vector<int> depths(graph.id_limit());
  for (const NodeId id : nodes) {
    int depth = 0;
    ForEachEdgeInto(graph, id, [&](ValueId from) {
      depth = std::max(depth, depths[IndexOf(from.node)] - (IsExit(graph.node(from.node)) ? 1 : 0));
    });
    depths[IndexOf(id)] =
        graph.node(id).role == Role::kOutput ? 0 : depth + (IsEnter(graph.node(id)) ? 1 : 0);
  }
  return depths;
}

// What each node needs first. An edge that may not be cut counts in both directions.
std::vector<std::vector<uint32_t>> Dependencies(const Graph& graph,
                                                absl::FunctionRef<bool(ValueId)> can_cut) {
  const std::vector<NodeId> nodes = TopologicalOrder(graph).nodes;
  const std::vector<int> depths = LoopDepths(graph, nodes);
  std::vector<std::vector<uint32_t>> needs(graph.id_limit());
  for (const NodeId id : nodes) {
    if (IsLoose(graph, id)) continue;
    ForEachEdgeInto(graph, id, [&](ValueId from) {
      const bool is_in_loop = depths[IndexOf(from.node)] > (IsExit(graph.node(from.node)) ? 1 : 0);
      const bool is_fixed = is_in_loop || (from.index != kNone && !can_cut(from));
      if (!is_fixed && IsLoose(graph, from.node)) return;
      needs[IndexOf(id)].push_back(IndexOf(from.node));
      if (is_fixed) needs[IndexOf(from.node)].push_back(IndexOf(id));
    });
  }
  return needs;
}

// Tarjan's algorithm. It finishes a component after all that it needs, which is the order we want.
class ComponentFinder {
 public:
  ComponentFinder(std::vector<std::vector<uint32_t>> needs, Units& units)
      : needs_(std::move(needs)),
        units_(units),
        discovered_(needs_.size(), kNone),
        lowest_(needs_.size()) {}

  void Search(uint32_t start) {
    if (discovered_[start] == kNone) Open(start);
    while (!path_.empty()) {
      auto& [node, next] = path_.back();
      if (next == needs_[node].size()) {
        Close();
      } else if (const uint32_t other = needs_[node][next++]; discovered_[other] == kNone) {
        Open(other);
      } else if (units_.of_node[other] == Units::kLoose) {
        lowest_[node] = std::min(lowest_[node], discovered_[other]);
      }
    }
  }

 private:
  void Open(uint32_t node) {
    discovered_[node] = lowest_[node] = clock_++;
    path_.emplace_back(node, 0);
    open_.push_back(node);
  }

  void Close() {
    const uint32_t node = path_.back().first;
    path_.pop_back();
    if (!path_.empty())
      lowest_[path_.back().first] = std::min(lowest_[path_.back().first], lowest_[node]);
    if (lowest_[node] != discovered_[node]) return;
    std::vector<NodeId>& members = units_.members.emplace_back();
    for (; units_.of_node[node] == Units::kLoose; open_.pop_back()) {
      units_.of_node[open_.back()] = units_.members.size() - 1;
      members.push_back(NodeId{open_.back()});
    }
  }

  std::vector<std::vector<uint32_t>> needs_;
  Units& units_;
  std::vector<uint32_t> discovered_;
  std::vector<uint32_t> lowest_;
  std::vector<std::pair<uint32_t, size_t>> path_;
  std::vector<uint32_t> open_;
  uint32_t clock_ = 0;
};

bool IsReadByOperator(const Graph& graph, NodeId id) {
  for (uint32_t i = 0; i < graph.node(id).outputs.size(); ++i) {
    for (const SlotId use : graph.uses({id, i})) {
      if (graph.node(use.node).role != Role::kOutput) return true;
    }
  }
  return false;
}

}  // namespace

bool IsLoose(const Graph& graph, NodeId id) {
  const Node& node = graph.node(id);
  if (node.role == Role::kOutput)
    return graph.control_outputs(id).empty() && std::ranges::none_of(node.outputs, &Output::used);
  const bool is_source =
      node.role != Role::kOperator || (node.dialect.empty() && node.type == "Constant");
  return is_source && graph.control_inputs(id).empty() &&
         std::ranges::none_of(node.inputs, [](const Input& input) { return !!input.source; });
}

void Units::ForEachProducer(const Graph& graph, uint32_t unit,
                            absl::FunctionRef<void(uint32_t, ValueId)> visit) const {
  for (const NodeId id : members[unit]) {
    ForEachEdgeInto(graph, id, [&](ValueId from) {
      const uint32_t producer = of_node[IndexOf(from.node)];
      if (producer != kLoose && producer != unit) visit(producer, from);
    });
  }
}

Units FindUnits(const Graph& graph, absl::FunctionRef<bool(ValueId)> can_cut) {
  Units units{.of_node = std::vector<uint32_t>(graph.id_limit(), Units::kLoose)};
  ComponentFinder finder(Dependencies(graph, can_cut), units);
  // Starting where chains end keeps each chain together, however the file interleaves them.
  for (const bool only_ends : {true, false}) {
    for (const NodeId id : graph.nodes()) {
      if (!IsLoose(graph, id) && !(only_ends && IsReadByOperator(graph, id)))
        finder.Search(IndexOf(id));
    }
  }
  return units;
}

}  // namespace graphport::tuning
