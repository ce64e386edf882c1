// A summary of a model.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "graphport/ir/finding.h"
#include "graphport/ir/model.h"

namespace graphport {

// Counts are over all graphs, and their lists have the largest first.
struct ModelInfo {
  struct Tally {
    std::string name;
    int64_t count = 0;
  };
  struct Value {
    std::string name;
    std::string type;  // As text, which the next three repeat for a tensor.
    std::string dtype;
    std::optional<std::vector<int64_t>> shape;  // -1 is an unknown size.
    std::string layout;
  };
  struct Weights {
    std::string dtype;
    size_t count = 0;
    uint64_t bytes = 0;
    size_t absent_count = 0;  // So many of them have a type and no values.
  };
  struct InnerGraph {
    std::string name;
    bool is_function = false;
    size_t node_count = 0;
    std::string owner_graph;  // These are empty if it has no owner.
    std::string owner;
    std::string owner_type;
  };

  std::string format;              // In words; empty for a model in memory.
  std::vector<std::string> notes;  // What the file could not hold.
  size_t fault_count = 0;          // Of those that loading finds.
  Family family = Family::kOnnx;
  std::string name;
  std::string producer;
  std::optional<int64_t> ir_version;
  std::vector<Tally> opsets;  // The count is the version.
  size_t node_count = 0;      // As the file has them: ONNX's inputs and initializers are none.
  size_t edge_count = 0;
  size_t control_edge_count = 0;
  std::vector<Value> inputs;
  std::vector<Value> outputs;
  std::vector<Tally> operators;
  std::vector<Weights> weights;
  std::vector<Tally> layouts;  // Of GE's outputs.
  std::vector<InnerGraph> subgraphs;
  std::vector<Tally> streams;  // These four count nodes.
  std::vector<Tally> stream_labels;
  std::vector<Tally> parallel_groups;
  std::vector<Tally> control_flow_groups;
  Findings dynamic_origins;  // See DynamicShapeOrigins.
};

ModelInfo InfoOf(const Model& model);
// The file may have dangling edges, or lack its weight files.
absl::StatusOr<ModelInfo> InfoOf(const std::filesystem::path& path);

// Without `all`, long lists are cut short.
std::string ToText(const ModelInfo& info, bool all = false);
std::string ToJson(const ModelInfo& info);

}  // namespace graphport
