#include "graphport/ir/model.h"

#include <utility>

namespace graphport {

Model::Model(Family family) : pool_(std::make_unique<Pool>()) { AddGraph(family, ""); }

Model::Model(const Model& other)
    : attributes(other.attributes),
      rest(other.rest),
      pool_(std::make_unique<Pool>()),
      order_(other.order_) {
  pool_->Share(*other.pool_);
  for (const std::unique_ptr<Graph>& graph : other.graphs_) {
    graphs_.push_back(graph ? std::make_unique<Graph>(*graph, *pool_) : nullptr);
  }
}

Model& Model::operator=(Model other) noexcept {
  attributes = other.attributes;
  rest = other.rest;
  pool_.swap(other.pool_);
  graphs_.swap(other.graphs_);
  order_.swap(other.order_);
  return *this;
}

std::vector<GraphId> Model::graphs() const {
  std::vector<GraphId> live = order_;
  std::erase_if(live, [&](GraphId id) { return !contains(id); });
  return live;
}

Graph& Model::AddGraph(Family family, std::string_view name) {
  const auto id = static_cast<GraphId>(graphs_.size());
  Graph& graph = *graphs_.emplace_back(std::make_unique<Graph>(id, *pool_));
  graph.header().family = family;
  graph.header().name = pool_->Copy(name);
  order_.push_back(id);
  return graph;
}

void Model::SetSubgraphs(Graph& graph, NodeId node, absl::Span<const Subgraph> subgraphs) {
  const auto set_owner = [&](GraphId owner_graph, NodeId owner_node) {
    for (const Subgraph& subgraph : graph.node(node).subgraphs) {
      if (!contains(subgraph.id)) continue;
      this->graph(subgraph.id).owner_graph_ = owner_graph;
      this->graph(subgraph.id).owner_node_ = owner_node;
    }
  };
  set_owner(kNoGraph, kNoNode);
  graph.mutable_node(node).subgraphs = pool_->CopyArray(subgraphs);
  set_owner(graph.id(), node);
}

void Model::CopySubgraphs(const Model& source, Graph& graph, NodeId node) {
  // The originals stay with their own owner.
  const absl::Span<const Subgraph> originals =
      std::exchange(graph.mutable_node(node).subgraphs, {});
  std::vector<Subgraph> copies(originals.begin(), originals.end());
  for (Subgraph& copy : copies) {
    if (copy.id != kNoGraph) copy.id = CopyGraph(source, source.graph(copy.id)).id();
  }
  SetSubgraphs(graph, node, copies);
}

NodeId Model::CopyNode(const Model& source, const Graph& from, NodeId node, Graph& to) {
  Node* const copy = pool_->New(from.node(node));
  copy->inputs = pool_->CopyArray<Input>(copy->inputs);
  copy->outputs = pool_->CopyArray<Output>(copy->outputs);
  for (Input& input : copy->inputs) input = {.type = input.type, .name = input.name};
  for (Output& output : copy->outputs) output = {output.name, output.type};
  copy->control_in = {};
  copy->control_out = {};
  const NodeId id = to.AdoptNode(copy);
  CopySubgraphs(source, to, id);
  return id;
}

Graph& Model::CopyGraph(const Model& source, const Graph& graph) {
  const auto id = static_cast<GraphId>(graphs_.size());
  Graph& copy = *graphs_.emplace_back(std::make_unique<Graph>(graph, *pool_));
  copy.id_ = id;
  copy.owner_graph_ = kNoGraph;
  copy.owner_node_ = kNoNode;
  order_.push_back(id);
  for (const NodeId node : copy.nodes()) CopySubgraphs(source, copy, node);
  return copy;
}

void Model::EraseGraph(GraphId id) {
  std::vector<GraphId> pending = {id};
  while (!pending.empty()) {
    const GraphId next = pending.back();
    pending.pop_back();
    if (!contains(next)) continue;
    const std::unique_ptr<Graph> erased = std::move(graphs_[IndexOf(next)]);
    for (const NodeId node : erased->nodes()) {
      for (const Subgraph& subgraph : erased->node(node).subgraphs) pending.push_back(subgraph.id);
    }
  }
}

void Model::EraseNode(Graph& graph, NodeId node) {
  for (const Subgraph& subgraph : graph.node(node).subgraphs) EraseGraph(subgraph.id);
  graph.EraseNode(node);
}

}  // namespace graphport
