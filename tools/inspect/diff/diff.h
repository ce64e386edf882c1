// What differs between two models, called A (before) and B (after).
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "graphport/ir/model.h"

namespace graphport {

struct DiffOptions {
  // Also compares ids, order and bookkeeping; see bookkeeping.h.
  bool all = false;
  // Leaves out the attributes that GE's view may lack at level 2.
  bool as_level_2 = false;
};

enum class DiffStatus : uint8_t { kSame, kAdded, kRemoved, kFused, kChanged };

enum class ChangeKind : uint8_t {
  kName,
  kOperator,
  kEdge,
  kAttribute,
  kType,  // Of the elements, or the kind of value.
  kShape,
  kLayout,
  kWeights,
  kMemory,     // Sizes and offsets that GE has planned.
  kStructure,  // Subgraphs, inputs and outputs, opsets, order.
  kProblem,    // A finding that only one of the files has.
};

struct Change {
  ChangeKind kind = ChangeKind::kAttribute;
  std::string subject;                // Such as "attribute strides" or "output 0 shape".
  std::optional<std::string> before;  // Nothing if that model has no such thing.
  std::optional<std::string> after;
  std::string detail;
};

struct DiffNode {
  GraphId graph = kNoGraph;  // Both ids are none for a node of a converted model.
  NodeId id = kNoNode;
  std::string subgraph;  // The name of its graph; nothing in the root.
  std::string name;      // See LabelOf.
  std::string type;
};

struct NodeDiff {
  DiffStatus status = DiffStatus::kChanged;
  std::vector<DiffNode> before;  // None if added, and several if fused.
  std::optional<DiffNode> after;
  std::vector<Change> changes;
};

struct GraphDiff {
  DiffStatus status = DiffStatus::kChanged;
  std::string name;
  std::vector<Change> changes;
};

struct NodePlace {
  GraphId graph = kNoGraph;
  NodeId id = kNoNode;

  bool operator==(const NodePlace&) const = default;
};

// It refers to neither model, and outlives them.
struct DiffReport {
  bool same() const { return model.empty() && graphs.empty() && nodes.empty(); }
  // Of a node of B. Never kRemoved: those are in `nodes`.
  DiffStatus StatusOf(GraphId graph, NodeId id) const {
    return statuses[IndexOf(graph)][IndexOf(id)];
  }

  // Only what differs. Nodes come by status, and then in file order.
  std::vector<Change> model;
  std::vector<GraphDiff> graphs;
  std::vector<NodeDiff> nodes;
  std::vector<std::string> notes;  // How the models were compared, and what could not be.
  size_t nodes_before = 0;
  size_t nodes_after = 0;
  size_t unread_weights = 0;  // Of B: those whose files could not be read.
  // By graph id and node id: the status of each node of B, and what became of each node of A. A
  // table that would refer to a converted model is empty.
  std::vector<std::vector<DiffStatus>> statuses;
  std::vector<std::vector<NodePlace>> successors;
};

// If the families differ, it compares the translation of `a` with `b`.
DiffReport Diff(const Model& a, const Model& b, const DiffOptions& options = {});

// Also takes broken models. Of two families it translates the side that then differs less, and
// beside GE's view it takes a view of the other. It fails if the answer depends on weights that
// cannot be read.
absl::StatusOr<DiffReport> DiffFiles(const std::filesystem::path& a, const std::filesystem::path& b,
                                     const DiffOptions& options = {});

enum class DiffDetail : uint8_t { kSummary, kEverything };

std::string ToText(const DiffReport& report, DiffDetail detail = DiffDetail::kEverything);
std::string ToJson(const DiffReport& report, DiffDetail detail = DiffDetail::kEverything);

}  // namespace graphport
