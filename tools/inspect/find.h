// Lists the nodes that pass a filter, in every graph, with their producers and consumers.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"
#include "graphport/ir/model.h"
#include "graphport/tools/inspect/node_filter.h"

namespace graphport {

struct FoundNode {
  // The other end of an edge. An ONNX value is followed into and out of subgraphs.
  struct Neighbour {
    std::optional<std::string> graph;  // Set if it is not the found node's.
    std::string node;
    std::string type;
    std::optional<uint32_t> port;  // Nothing for a control edge.
  };
  struct Port {
    std::string value;  // ONNX's name for it, or what a dangling input asks for.
    std::string type;
    std::vector<Neighbour> ends;  // An input has at most one.
  };
  struct NamedValue {
    std::string name;
    std::string text;
    // Kinds other than these are given as their text.
    std::variant<std::string, int64_t, float, bool, std::vector<std::string>, std::vector<int64_t>,
                 std::vector<float>>
        value;
  };

  std::string graph;
  std::string place;  // Of a graph other than the root, in words.
  std::string name;
  std::string type;
  std::optional<int64_t> stream;
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  std::vector<Neighbour> control_inputs;
  std::vector<Neighbour> control_outputs;
  std::vector<std::string> subgraphs;
  std::vector<NamedValue> attributes;
};

struct FindOptions {
  NodeFilter filter;
  // Also gives the attributes of a GE node that are neither its operator's nor in the filter.
  bool all_attributes = false;
};

struct FindReport {
  std::vector<FoundNode> nodes;  // In file order.
};

absl::StatusOr<FindReport> FindNodes(const Model& model, const FindOptions& options);
// The file may have dangling edges, or lack its weight files.
absl::StatusOr<FindReport> FindNodes(const std::filesystem::path& path, const FindOptions& options);

std::string ToText(const FindReport& report);
std::string ToJson(const FindReport& report);

}  // namespace graphport
