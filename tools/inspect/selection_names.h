// Finds the graph, nodes and tensors that a selection names.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "graphport/tools/inspect/selection.h"

namespace graphport {

struct ResolvedNames {
  GraphId graph = kNoGraph;
  std::vector<ValueId> inputs;
  std::vector<ValueId> outputs;
  std::vector<NodeId> starts;
  std::vector<NodeId> ends;
  std::vector<NodeId> around;
  std::vector<NodeId> stops;
};

// A name that the graph lacks is read as a list with commas. An error suggests near names.
absl::StatusOr<ResolvedNames> ResolveNames(const Model& model, const Selection& selection);

// What a selection can call the value.
std::string NameOfValue(const Graph& graph, ValueId value);

// The attribute of its owner that holds the subgraph, such as "then_branch", or else its position.
std::string NameInOwner(const Node& owner, size_t subgraph);

}  // namespace graphport
