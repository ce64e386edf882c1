#include "graphport/ir/order.h"

#include <algorithm>
#include <cstdint>

#include "absl/strings/str_cat.h"
#include "graphport/ir/finding.h"

namespace graphport {
namespace {

// A node whose producers are being placed.
struct Visit {
  NodeId node;
  uint32_t next_input;
  Graph::Chain<Graph::ControlLinks>::Iterator next_control;

  NodeId NextProducer(const Graph& graph) {
    const absl::Span<const Input> inputs = graph.node(node).inputs;
    while (next_input < inputs.size()) {
      const ValueId source = inputs[next_input++].source;
      if (source && !IsLoopBack(graph.node(source.node))) return source.node;
    }
    if (next_control == std::default_sentinel) return kNoNode;
    const NodeId producer = *next_control;
    ++next_control;
    return producer;
  }
};

}  // namespace

bool IsLoopBack(const Node& node) {
  if (node.family() != Family::kGe) return false;
  const std::string_view type = OperatorType(node);
  return type == "NextIteration" || type == "RefNextIteration";
}

Ordering TopologicalOrder(const Graph& graph) {
  enum class State : uint8_t { kNew, kOpen, kPlaced };
  std::vector<State> states(graph.id_limit(), State::kNew);
  std::vector<Visit> stack;
  Ordering ordering;
  ordering.nodes.reserve(graph.node_count());
  const auto open = [&](NodeId id) {
    if (states[IndexOf(id)] != State::kNew) return;
    states[IndexOf(id)] = State::kOpen;
    stack.push_back({id, 0, graph.control_inputs(id).begin()});
  };
  for (const NodeId start : graph.nodes()) {
    open(start);
    while (!stack.empty()) {
      const NodeId producer = stack.back().NextProducer(graph);
      if (producer == kNoNode) {
        states[IndexOf(stack.back().node)] = State::kPlaced;
        ordering.nodes.push_back(stack.back().node);
        stack.pop_back();
        continue;
      }
      if (states[IndexOf(producer)] == State::kOpen && ordering.cycle.empty()) {
        ordering.cycle.push_back(producer);
        for (auto it = stack.rbegin(); it->node != producer; ++it) {
          ordering.cycle.push_back(it->node);
        }
      }
      open(producer);
    }
  }
  return ordering;
}

std::string DescribeCycle(const Graph& graph, const std::vector<NodeId>& cycle) {
  constexpr size_t kMostShown = 20;
  std::string path;
  for (size_t i = 0; i < std::min(cycle.size(), kMostShown); ++i) {
    absl::StrAppend(&path, Quote(LabelOf(graph, cycle[i])), " -> ");
  }
  if (cycle.size() > kMostShown) absl::StrAppend(&path, cycle.size() - kMostShown, " more -> ");
  return absl::StrCat("the graph has a cycle: ", path, Quote(LabelOf(graph, cycle.front())));
}

absl::Status Sort(Graph& graph) {
  Ordering ordering = TopologicalOrder(graph);
  if (!ordering.cycle.empty()) {
    return ErrorAt(graph, ordering.cycle.front(), DescribeCycle(graph, ordering.cycle));
  }
  graph.SetOrder(std::move(ordering.nodes));
  return absl::OkStatus();
}

}  // namespace graphport
