// Describes a node as bytes, such that two nodes with one key compute the same.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "graphport/ir/graph.h"

namespace graphport {

class NodeKeys {
 public:
  // Covers the operator, its data and control inputs, its attributes bit for bit and in any order,
  // and GE's descriptors. Nothing if a value is unknown, as that of an absent weight is.
  std::optional<std::string> KeyOf(const Graph& graph, NodeId id);

 private:
  class Writer;

  // Weights enter a key as a number, so that they are not copied.
  absl::flat_hash_map<std::string_view, size_t> payloads_;
  Arena arena_;
};

}  // namespace graphport
