// The nodes of all graphs of a model in one numbering, with their digests.
//
// ONNX's captures are left out and edges lead through them, since their order is an accident.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "graphport/ir/model.h"
#include "graphport/tools/inspect/diff/digests.h"

namespace graphport::diffing {

using Item = uint32_t;
using Items = std::vector<Item>;
inline constexpr Item kNoItem = UINT32_MAX;

struct Source {
  Item item = kNoItem;
  uint32_t output = 0;
};

class Outline {
 public:
  Outline(const Model& model, const DiffOptions& options);

  const Model& model() const { return *model_; }
  Digester& digester() { return digester_; }
  // The size of a table that is indexed by item.
  size_t limit() const { return entries_.size(); }
  // In file order.
  const Items& items() const { return items_; }
  const Items& items(GraphId graph) const { return by_graph_[IndexOf(graph)]; }

  const Graph& graph(Item item) const { return *entries_[item].graph; }
  NodeId id(Item item) const { return NodeId{item - first_[IndexOf(graph(item).id())]}; }
  const Node& node(Item item) const { return *entries_[item].node; }
  Digest content(Item item) const { return entries_[item].content; }

  Item ItemOf(const Graph& graph, NodeId id) const {
    return first_[IndexOf(graph.id())] + IndexOf(id);
  }
  // None for an empty id.
  Source SourceOf(const Graph& graph, ValueId value) const;

 private:
  struct Entry {
    const Graph* graph = nullptr;
    const Node* node = nullptr;
    Digest content = 0;
  };

  const Model* model_;
  Digester digester_;
  std::vector<Entry> entries_;
  Items items_;
  Items first_;  // By graph id.
  std::vector<Items> by_graph_;
};

// A node's subgraph, under the name of its ONNX attribute or else its position.
struct SubgraphSlot {
  std::string key;
  Subgraph subgraph;
};

std::vector<SubgraphSlot> SubgraphSlotsOf(const Node& node);

// The names of the nodes that GE made this one from.
std::vector<std::string_view> OriginsOf(const Node& node);

}  // namespace graphport::diffing
