// What keeps a clean-up pass from dropping, merging or bypassing a node.
#pragma once

#include <vector>

#include "absl/container/flat_hash_map.h"
#include "graphport/ir/model.h"
#include "graphport/passes/cleanup/functions.h"

namespace graphport {

class Effects {
 public:
  explicit Effects(const Model& model) : model_(model), functions_(model) {}

  // Whether running the node may do more than give its outputs, or give others the next time. That
  // includes unknown operators, nodes of the other family, those that steer dataflow or are placed
  // on a stream, and the owner or caller of a graph with any such node.
  bool Has(const Graph& graph, NodeId id) { return Has(graph, graph.node(id), 0); }

  // By node id: whether the node's outputs are shared with a GE node that has effects. Such a node
  // may write to whatever it reads or gives, and as a Switch or Enter it decides who runs.
  std::vector<bool> ExposedNodes(const Graph& graph);

  const Functions& functions() const { return functions_; }

 private:
  bool Has(const Graph& graph, const Node& node, int depth);
  bool HasAny(GraphId id, int depth);

  const Model& model_;
  Functions functions_;
  absl::flat_hash_map<GraphId, bool> by_graph_;
};

// Whether it is a GE node whose edges decide what runs, and not only in which order.
bool SteersExecution(const Node& node);

bool IsOnStream(const Node& node);

// By node id: whether the node gives a result. If a GE graph names none, all its last nodes do.
std::vector<bool> ResultNodes(const Graph& graph);

}  // namespace graphport
