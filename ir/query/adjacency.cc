#include "graphport/ir/query/adjacency.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "graphport/ir/finding.h"
#include "graphport/ir/query/neighbours.h"

namespace graphport {
namespace {

std::vector<NodeId> WithoutRepeats(std::vector<NodeId> nodes) {
  if (nodes.size() < 2) return nodes;
  absl::flat_hash_set<NodeId> seen(nodes.size());
  std::erase_if(nodes, [&](NodeId id) { return !seen.insert(id).second; });
  return nodes;
}

}  // namespace

std::vector<NodeId> PredecessorsOf(const Graph& graph, NodeId id) {
  std::vector<NodeId> nodes;
  ForEachPredecessor(graph, id, [&](NodeId before) { nodes.push_back(before); });
  return WithoutRepeats(std::move(nodes));
}

std::vector<NodeId> SuccessorsOf(const Graph& graph, NodeId id) {
  std::vector<NodeId> nodes;
  ForEachSuccessor(graph, id, [&](NodeId after) { nodes.push_back(after); });
  return WithoutRepeats(std::move(nodes));
}

bool HasPredecessors(const Graph& graph, NodeId id) {
  const auto is_connected = [](const Input& input) { return static_cast<bool>(input.source); };
  return !graph.control_inputs(id).empty() ||
         std::ranges::any_of(graph.node(id).inputs, is_connected);
}

bool HasSuccessors(const Graph& graph, NodeId id) {
  return !graph.control_outputs(id).empty() ||
         std::ranges::any_of(graph.node(id).outputs, &Output::used);
}

NodeId ProducerOf(const Graph& graph, SlotId slot) {
  return slot.index < graph.node(slot.node).inputs.size() ? graph.input(slot).source.node : kNoNode;
}

absl::StatusOr<NodeId> FollowOnlyConsumer(const Graph& graph, NodeId start, size_t steps) {
  NodeId current = start;
  for (size_t step = 0; step < steps; ++step) {
    NodeId next = kNoNode;
    for (const Output& output : graph.node(current).outputs) {
      if (!output.used()) continue;
      if (next != kNoNode || output.first_use != output.last_use) {
        return ErrorAt(graph, current, "it has more than one consumer");
      }
      next = output.first_use.node;
    }
    if (next == kNoNode) return ErrorAt(graph, current, "it has no consumer");
    current = next;
  }
  return current;
}

}  // namespace graphport
