// Chooses a part of one graph, by the names of nodes and tensors.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "graphport/ir/model.h"

namespace graphport {

enum class Direction : uint8_t { kBoth, kForward, kBackward };

inline constexpr size_t kDefaultDepthAround = 2;

// A node goes by its name, by that of an output, or by "#id". A tensor goes by its name, or by
// "node:index", or for output 0 by its node. A step follows a data or control edge.
struct Selection {
  // A graph's name, or "owner:index" or "owner:attribute". By default the root if it has all the
  // names below, or else the one graph that does.
  std::string graph;
  std::vector<std::string> inputs;   // Tensors. What computes them is left out.
  std::vector<std::string> outputs;  // Tensors. What they need is kept.
  std::vector<std::string> starts;   // Nodes. Only they and what follows from them are kept.
  std::vector<std::string> ends;     // Nodes. They and what they need are kept.
  std::vector<std::string> around;   // Nodes. What leads to them or follows from them is kept.
  std::optional<size_t> depth;       // In steps. By default kDefaultDepthAround, or else no limit.
  Direction direction = Direction::kBoth;  // From `around`.
  // These nodes are kept if they are reached, but no step goes past them.
  std::vector<std::string> stop_names;
  std::vector<std::string> stop_types;

  bool names_a_part() const {
    return !inputs.empty() || !outputs.empty() || !starts.empty() || !ends.empty() ||
           !around.empty();
  }
};

struct SelectedPart {
  GraphId graph = kNoGraph;
  // By node id. It includes the constants that kept nodes read, with what is computed from
  // constants alone, and never a node that lists results.
  std::vector<bool> is_kept;
  std::vector<NodeId> named_nodes;
  std::vector<ValueId> cuts;  // Become inputs, even if their nodes are kept.
  std::vector<ValueId> results;
};

// Works on broken models too. Without names, the part is the whole graph.
absl::StatusOr<SelectedPart> Select(const Model& model, const Selection& selection);

// All that is needed to compute `values`.
SelectedPart SelectUpstream(const Graph& graph, std::vector<ValueId> values);

// Whether the node only hands a value into its graph, or out of it.
bool IsGraphEntry(const Node& node);
bool IsGraphExit(const Node& node);

// Like IsConstant, but also for a GE constant whose values are in a file.
bool HoldsConstant(const Node& node);

}  // namespace graphport
