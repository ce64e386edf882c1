// Renames and erases nodes along with the attributes that refer to them by name: the link between a
// Merge and its NextIteration, and the link from a node or descriptor to the variable that it
// writes. Stream labels and notes of origin only resemble node names, and stay.
//
// Each call is linear in the graph and those below it, so handle many nodes in one.
#pragma once

#include <optional>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "absl/types/span.h"
#include "graphport/ir/model.h"

namespace graphport {

// The variable or RefData whose memory a node or slot shares.
inline constexpr std::string_view kSourceVariable = "ref_var_src_var_name";

struct NewName {
  NodeId node;
  std::string_view name;
};

// Nodes may swap names. A name that stays taken gets a suffix, so that no reference changes its
// meaning. A subgraph follows, unless it has a node of the former name itself.
void RenameNodes(Model& model, Graph& graph, absl::Span<const NewName> names);
// The same for one node, without the subgraphs.
void RenameWithReferences(Graph& graph, NodeId id, std::string_view name);

// Erases the nodes with their edges, their subgraphs and the references to them.
void EraseNodes(Model& model, Graph& graph, absl::Span<const NodeId> nodes);

// By a node's former name: its present one, or nothing if it has gone.
using NameChanges = absl::flat_hash_map<std::string_view, std::optional<std::string_view>>;

// For callers that have changed the nodes themselves. It does not look at subgraphs.
void UpdateReferences(Graph& graph, absl::Span<const NodeId> nodes, const NameChanges& changes);

}  // namespace graphport
