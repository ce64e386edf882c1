#include "graphport/converters/ge/consumer_ranks.h"

#include <algorithm>
#include <vector>

#include "graphport/converters/ge/fields.h"

namespace graphport::ge_io {
namespace {

constexpr uint32_t kControl = UINT32_MAX;

struct RankedEdge {
  ValueId from;  // With index kControl for a control edge.
  SlotId to;
  int64_t rank;
};

}  // namespace

bool HasConsumerRanks(const Graph& graph) {
  return std::ranges::any_of(
      graph.nodes(), [&](NodeId id) { return graph.node(id).attributes.Has(kConsumerRanks); });
}

void OrderConsumers(Graph& graph) {
  std::vector<RankedEdge> edges;
  for (const NodeId id : graph.nodes()) {
    const Node& node = graph.node(id);
    const IntSpan ranks = node.attributes.Get<IntSpan>(kConsumerRanks).value_or(IntSpan());
    const auto rank_at = [&](size_t i) {
      return i < ranks.size() && ranks[i] >= 0 ? ranks[i] : INT64_MAX;
    };
    for (uint32_t i = 0; i < node.inputs.size(); ++i) {
      const Input& input = node.inputs[i];
      if (input.previous_use || input.next_use)
        edges.push_back({input.source, {id, i}, rank_at(i)});
    }
    // The control edges' ranks come last, even where trailing empty slots have none.
    const std::vector<NodeId> sources = graph.control_inputs(id).ToVector();
    for (size_t i = 0; i < sources.size(); ++i) {
      edges.push_back({{sources[i], kControl}, {id}, rank_at(ranks.size() - sources.size() + i)});
    }
  }
  // Moving each edge to the end of its list, in order of rank, sorts all the lists at once.
  std::ranges::stable_sort(edges, {}, &RankedEdge::rank);
  for (const RankedEdge& edge : edges) {
    if (edge.from.index == kControl) {
      graph.MoveControlOutputToEnd(edge.from.node, edge.to.node);
    } else {
      graph.Connect(edge.from, edge.to);
    }
  }
}

void WriteConsumerRanks(Graph& graph) {
  const std::vector<NodeId> nodes = graph.nodes();
  std::vector<std::vector<int64_t>> ranks(graph.id_limit());
  absl::flat_hash_map<std::pair<NodeId, NodeId>, int64_t> control_ranks;
  for (const NodeId id : nodes) ranks[IndexOf(id)].assign(graph.node(id).inputs.size(), -1);
  for (const NodeId id : nodes) {
    for (uint32_t i = 0; i < graph.node(id).outputs.size(); ++i) {
      int64_t rank = 0;
      for (const SlotId use : graph.uses({id, i})) ranks[IndexOf(use.node)][use.index] = rank++;
    }
    int64_t rank = 0;
    for (const NodeId to : graph.control_outputs(id)) control_ranks[{id, to}] = rank++;
  }
  for (const NodeId id : nodes) {
    std::vector<int64_t>& own = ranks[IndexOf(id)];
    for (const NodeId from : graph.control_inputs(id)) own.push_back(control_ranks[{from, id}]);
    const Attributes attributes = graph.node(id).attributes;
    if (attributes.Get<IntSpan>(kConsumerRanks).value_or(IntSpan()) != IntSpan(own)) {
      graph.SetAttribute(id, kConsumerRanks, IntSpan(own));
    }
  }
}

}  // namespace graphport::ge_io
