// Picks nodes by name, type, attribute and output.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "graphport/ir/graph.h"

namespace graphport {

// A node must pass every part that is set.
struct NodeFilter {
  // Any of these RE2 patterns is found in, or is, the name of the node or of one of its outputs.
  std::vector<std::string> names;
  std::vector<std::string> types;       // Any of these, in any letter case.
  std::vector<std::string> attributes;  // All of these, each "NAME" or "NAME=VALUE".
  // These three must hold for one output. In a shape such as "1,*,?,...", `*` is any size, `?` or
  // -1 an unknown one, and `...` any further sizes. GE's origin shape counts too.
  std::optional<std::string> shape;
  std::string dtype;
  std::string layout;
  std::optional<int64_t> stream;
};

// In any letter case, with or without an ONNX domain. A FrameworkOp also has the type that it
// wraps.
bool HasType(const Node& node, std::string_view type);

using NodeMatcher = std::function<bool(const Node&)>;

// Fails if a pattern, shape or element type is malformed.
absl::StatusOr<NodeMatcher> MatcherFor(const NodeFilter& filter);

// The `stream_id` of a GE node; nothing for ONNX.
std::optional<int64_t> StreamIdOf(const Node& node);

}  // namespace graphport
