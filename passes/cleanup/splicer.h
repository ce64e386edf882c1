// Replaces nodes with the content of a graph that they run once: a function, a body or a branch.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "graphport/passes/cleanup/effects.h"

namespace graphport {

// Where the graph has control edges or GE nodes with effects, the new nodes wait for all that the
// old one waited for, and its successors wait for them. A junction on each side keeps that linear.
class Splicer {
 public:
  // The nodes that took the place of one; nothing if it stays.
  using Replacement = std::optional<std::vector<NodeId>>;

  Splicer(Model& model, Graph& graph, Effects& effects);

  // Offers each node to `replace`, and then its replacements, which take its place in the order.
  absl::StatusOr<bool> ReplaceEach(absl::FunctionRef<absl::StatusOr<Replacement>(NodeId)> replace);

  // The new nodes are named after the owner. It stays if it is on a stream, or if the body has the
  // other family's nodes, or a variable, whose name is its identity.
  absl::StatusOr<Replacement> Splice(NodeId owner, const Graph& body);

 private:
  NodeId AddNode(NodeId owner, std::string_view type, std::string_view suffix);
  ValueId AddIdentity(NodeId owner, ValueId value);
  NodeId Join(NodeId owner, std::vector<NodeId> nodes, std::string_view suffix);
  NodeId JoinProducers(NodeId owner);
  void StartAfter(NodeId start, const std::vector<NodeId>& nodes);
  void FinishBeforeSuccessors(NodeId owner, std::vector<NodeId> last,
                              std::vector<ValueId>& results);
  void Adopt(NodeId owner, const std::vector<NodeId>& nodes);
  void TurnIntoIdentity(NodeId owner, const std::vector<ValueId>& results);

  Model& model_;
  Graph& graph_;
  std::vector<bool> gives_result_;
  bool keeps_order_;
  bool has_dataflow_;
};

}  // namespace graphport
