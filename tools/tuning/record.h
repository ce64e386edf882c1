// What our own parts record so that merging gives the original back. It is format version 1, which
// docs/formats.md specifies: attributes of the part's root graph, whose names start with kPrefix.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "graphport/ir/model.h"

namespace graphport::tuning {

inline constexpr std::string_view kRecordPrefix = "_graphport_v1_split_";

// Strings live in the part's pool, or outlive the call to Write.
struct Record {
  using Strings = std::vector<std::string_view>;
  using Ints = std::vector<int64_t>;

  std::string_view split_id;  // The same in all parts of one split.
  int64_t index = 0;
  std::string_view first_part_name;
  int64_t part_count = 0;

  // The part's own nodes, by KeyOf, and their places in the original.
  Strings node_keys;
  Ints node_positions;
  // What GE's nodes had before the cut made it stale: for each, a rest and an entry of ranks.
  Strings node_rests;
  Strings node_ranks;
  Ints rank_places;

  // The names and types of what crosses the boundary: End nodes in GE, values in ONNX.
  Strings imports;
  Strings import_types;
  Strings exports;
  Strings export_types;

  // The model's own inputs that are in this part.
  Strings own_inputs;
  Strings own_input_types;

  // ONNX's, as SizeNames gives them. Parts that lack the list merge with the names that they have.
  Strings size_names;
  int64_t value_info_digest = 0;  // ONNX's, if it is not 0.

  // Only the first part has these, which concern the whole model.
  Strings part_names;
  std::string_view graph_name;
  std::string_view graph_rest;
  std::string_view model_rest;
  int64_t fingerprint = 0;
  int64_t root_flag = -1;  // GE's `_is_root_graph`, or -1 if the original had none.
  Strings graph_order;     // GE's graphs, by name.
  Strings input_keys;
  Strings output_keys;
  Ints output_indices;
  Strings control_edges;  // ONNX's, as pairs of keys.
};

// A GE node's name, or an ONNX node's first value's; "" for ONNX's result list.
std::string_view KeyOf(const Node& node);

bool HasRecord(const Model& part);
absl::StatusOr<Record> ReadRecord(const Model& part);
void WriteRecord(const Record& record, Model& part);
Attributes WithoutRecord(Attributes attributes, Pool& pool);

// ONNX graphs have no attributes, so in files the record is an entry of the model's metadata.
void MoveRecordToMetadata(Model& part);
absl::Status MoveRecordFromMetadata(Model& part);

}  // namespace graphport::tuning
