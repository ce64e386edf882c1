// What the translator knows about a Value. Rules do not include this.
#pragma once

#include <optional>
#include <string_view>

#include "graphport/ir/node.h"
#include "graphport/ir/tensor.h"

namespace graphport::ops {

struct Scope;

// An element of a list may be negative, so unlike a size it cannot use -1 for "unknown".
inline constexpr int64_t kUnknownElement = INT64_MIN + 1;
inline bool IsKnownElement(const Dim& element) { return element.size != kUnknownElement; }

struct ValueState {
  const Type* type = nullptr;  // Null if not even its kind is known.
  Scope* scope = nullptr;      // The graph that it belongs to.
  // A constant gets its node only when a node reads it, so one that became an attribute has none.
  ValueId id;
  const Tensor* constant = nullptr;
  std::string_view name;          // For a constant's node.
  std::optional<Shape> elements;  // Of a short integer list: what is known of each.
  bool was_read = false;          // Whether the translation depends on the constant's content.
  bool is_overridable = false;    // The default of an ONNX input.
};

}  // namespace graphport::ops
