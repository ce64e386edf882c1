#include "graphport/tools/tuning/canonical_order.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <numeric>
#include <vector>

#include "graphport/ir/order.h"
#include "graphport/tools/tuning/part.h"

namespace graphport::tuning {
namespace {

using Hashes = std::vector<uint64_t>;  // By node.

uint64_t Mix(uint64_t hash, std::string_view bytes) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), hash);
}

uint64_t HashOf(ValueId value, const Hashes& hashes) {
  return value ? hashes[IndexOf(value.node)] + value.index : 0;
}

// Of the operators and weights that lead to each node.
Hashes HashNodes(const Graph& graph) {
  Hashes hashes(graph.id_limit());
  for (const NodeId id : TopologicalOrder(graph).nodes) {
    const Node& node = graph.node(id);
    uint64_t hash = Mix(0, node.type);
    for (const Attribute* attribute : node.attributes) {
      if (const auto tensor = attribute->As<const Tensor*>())
        hash = Mix(hash, (*tensor)->payload.bytes);
    }
    for (const Input& input : node.inputs) {
      const uint64_t source = HashOf(input.source, hashes);
      hash = XXH3_64bits_withSeed(&source, sizeof source, hash);
    }
    hashes[IndexOf(id)] = hash;
  }
  return hashes;
}

// Returns the slot that each came from.
std::vector<uint32_t> SortSlots(Graph& graph, NodeId list, const Hashes& hashes) {
  const std::vector<Input> slots(graph.node(list).inputs.begin(), graph.node(list).inputs.end());
  std::vector<uint32_t> order(slots.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](uint32_t i) { return HashOf(slots[i].source, hashes); });
  for (uint32_t i = 0; i < order.size(); ++i) {
    const Input& slot = slots[order[i]];
    graph.Disconnect({list, i});
    if (slot.source) graph.Connect(slot.source, {list, i});
    graph.Rename(SlotId{list, i}, slot.name);
    graph.SetType(SlotId{list, i}, slot.type);
  }
  return order;
}

// GE's own NetOutput goes by position, and so stays as it is.
void SortGeCuts(Graph& graph, NodeId list, const Hashes& hashes) {
  const Node& node = graph.node(list);
  const StringSpan names = node.attributes.Get<StringSpan>(kAliasNames).value_or(StringSpan());
  const IntSpan slots = node.attributes.Get<IntSpan>(kAliasSlots).value_or(IntSpan());
  std::vector<size_t> places;  // Of each slot's name.
  for (size_t i = 0; i < std::min(names.size(), slots.size()); ++i) {
    if (slots[i] == std::ssize(places)) places.push_back(i);
  }
  if (places.empty() || places.size() != node.inputs.size()) return;
  const std::vector<uint32_t> order = SortSlots(graph, list, hashes);
  std::vector<std::string_view> sorted(names.begin(), names.end());
  for (size_t i = 0; i < order.size(); ++i) sorted[places[i]] = names[places[order[i]]];
  graph.SetAttribute(list, kAliasNames, sorted);
}

void OrderNodes(Graph& graph, bool is_root) {
  const Hashes hashes = HashNodes(graph);
  std::vector<NodeId> nodes = graph.nodes();
  for (const NodeId id : nodes) {
    if (!is_root || graph.node(id).role != Role::kOutput) continue;
    if (graph.header().family == Family::kGe) {
      SortGeCuts(graph, id, hashes);
    } else {
      SortSlots(graph, id, hashes);
    }
  }
  // The search goes from each node in turn through its inputs, so the results decide first.
  std::ranges::stable_sort(nodes, {}, [&](NodeId id) {
    return graph.node(id).role == Role::kOutput ? 0 : hashes[IndexOf(id)];
  });
  graph.SetOrder(std::move(nodes));
  nodes = TopologicalOrder(graph).nodes;
  std::vector<size_t> places(graph.id_limit());
  for (size_t i = 0; i < nodes.size(); ++i) places[IndexOf(nodes[i])] = i;
  graph.SetOrder(std::move(nodes));
  if (is_root) {
    std::ranges::stable_sort(graph.header().listed_inputs, {},
                             [&](NodeId id) { return places[IndexOf(id)]; });
  }
}

}  // namespace

void PutInCanonicalOrder(Model& part) {
  std::vector<GraphId> order = part.graphs();
  std::erase_if(order, [&](GraphId id) { return part.graph(id).owner_graph() != kNoGraph; });
  for (size_t i = 0; i < order.size(); ++i) {
    Graph& graph = part.graph(order[i]);
    OrderNodes(graph, i == 0);
    for (const NodeId id : graph.nodes()) {
      for (const Subgraph& subgraph : graph.node(id).subgraphs) {
        if (part.contains(subgraph.id)) order.push_back(subgraph.id);
      }
    }
  }
  part.SetOrder(std::move(order));
}

}  // namespace graphport::tuning
