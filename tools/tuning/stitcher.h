// Copies parts into one graph, and connects each stand-in's consumers to the real producer.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/status/statusor.h"
#include "graphport/tools/tuning/part.h"

namespace graphport::tuning {

// What a stand-in stands for: a value, nodes to wait for, or both.
struct Source {
  ValueId value;
  std::vector<NodeId> controls;
};

// Where a part meets the others, in the ids of its own root graph.
struct Boundary {
  std::vector<std::pair<std::string, Source>> exports;
  absl::flat_hash_map<NodeId, std::string> stand_ins;  // With the names of their exports.
  absl::flat_hash_set<NodeId> scaffolding;             // Other nodes that only serve the cut.
};

class Stitcher {
 public:
  Stitcher(Model& model, Graph& graph) : model_(model), graph_(graph) {}

  // The part must outlive the stitcher. Returns each node's copy; none for those of the boundary.
  absl::StatusOr<std::vector<NodeId>> Add(const Part& part, Boundary boundary);
  // After all parts: makes the edges.
  absl::Status Connect();

  // After Connect. An unknown name gives nothing.
  ValueId ValueNamed(std::string_view name);
  // A part with an export that no stand-in reads, and that export; nothing if there is none.
  std::optional<std::pair<std::string, std::string>> FindUnreadExport() const;

 private:
  struct Piece {
    const Part* part;
    Boundary boundary;
    std::vector<NodeId> copies;
  };
  struct Export {
    size_t piece;
    size_t index;
    std::optional<Source> resolved;  // In the merged graph.
    bool is_resolving = false;
  };

  absl::Status ResolveExport(Export& entry, int depth);
  absl::Status Gather(size_t piece, ValueId value, bool is_control, int depth, Source& into);
  absl::Status ConnectNode(size_t piece, NodeId id);

  Model& model_;
  Graph& graph_;
  std::vector<Piece> pieces_;
  absl::flat_hash_map<std::string, Export> exports_;
};

}  // namespace graphport::tuning
