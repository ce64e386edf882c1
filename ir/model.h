// A model: a root graph, the graphs below it, and those beside it (functions, unowned graphs).
#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "graphport/ir/graph.h"

namespace graphport {

// How deep subgraphs may nest. Code may recurse along nesting, though never along edges.
inline constexpr int kMaxNesting = 100;

// A copy duplicates nodes and edges, and shares types, attributes and weights. Two models can be
// used from two threads even if one is a copy of the other.
class Model {
 public:
  // Starts with an empty root graph.
  explicit Model(Family family);
  Model(const Model& other);
  Model(Model&&) noexcept = default;
  Model& operator=(Model other) noexcept;
  ~Model() = default;

  Family family() const { return root().header().family; }
  Pool& pool() { return *pool_; }

  Graph& root() { return graph(order_.front()); }
  const Graph& root() const { return graph(order_.front()); }
  Graph& graph(GraphId id) { return *graphs_[IndexOf(id)]; }
  const Graph& graph(GraphId id) const { return *graphs_[IndexOf(id)]; }
  bool contains(GraphId id) const {
    return IndexOf(id) < graphs_.size() && graphs_[IndexOf(id)] != nullptr;
  }
  // The size of a table that is indexed by graph id.
  size_t id_limit() const { return graphs_.size(); }

  // All graphs in file order, the root first, as a copy: the model may be edited in a loop over it.
  std::vector<GraphId> graphs() const;
  // `order` must name every graph once. Its first becomes the root.
  void SetOrder(std::vector<GraphId> order) { order_ = std::move(order); }

  // The new graph has no owner yet. References to other graphs stay valid.
  Graph& AddGraph(Family family, std::string_view name);
  // Makes the node the owner of these graphs. Those that it held before are left without one.
  void SetSubgraphs(Graph& graph, NodeId node, absl::Span<const Subgraph> subgraphs);
  // Adds a copy of a node of this model to `to`, without edges but with copies of its subgraphs.
  NodeId CopyNode(const Graph& from, NodeId node, Graph& to) {
    return CopyNode(*this, from, node, to);
  }
  // The copy has no owner. Its nodes have the ids of the original's.
  Graph& CopyGraph(const Graph& graph) { return CopyGraph(*this, graph); }
  // The same from another model, after ShareMemory with it.
  NodeId CopyNode(const Model& source, const Graph& from, NodeId node, Graph& to);
  Graph& CopyGraph(const Model& source, const Graph& graph);
  void ShareMemory(const Model& source) { pool_->Share(*source.pool_); }
  // These two also erase subgraphs, at every depth. The graph must have no owner.
  void EraseGraph(GraphId id);
  void EraseNode(Graph& graph, NodeId node);

  Attributes attributes;  // GE's.
  FormatBytes rest;       // The fields of the model's message that the IR does not model.

 private:
  void CopySubgraphs(const Model& source, Graph& graph, NodeId node);

  std::unique_ptr<Pool> pool_;
  std::vector<std::unique_ptr<Graph>> graphs_;  // By id; null once erased.
  std::vector<GraphId> order_;                  // May still name erased graphs.
};

}  // namespace graphport
