// Attributes: immutable named values on nodes, graphs, models and tensor types.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <variant>

#include "absl/types/span.h"
#include "graphport/ir/element_type.h"
#include "graphport/ir/family.h"

namespace graphport {

struct SparseTensor;
struct Tensor;
struct Type;

using IntSpan = absl::Span<const int64_t>;
using FloatSpan = absl::Span<const float>;
using BoolSpan = absl::Span<const bool>;
using StringSpan = absl::Span<const std::string_view>;
using ElementTypeSpan = absl::Span<const ElementType>;
using TensorSpan = absl::Span<const Tensor* const>;
using IntRows = absl::Span<const IntSpan>;

// A kind that the IR does not model. The attribute's spelling holds all of it.
struct OpaqueValue {
  bool operator==(const OpaqueValue&) const = default;
};
// Bytes that GE keeps apart from strings.
struct Blob {
  std::string_view bytes;
  bool operator==(const Blob&) const = default;
};
// Inside an ONNX function: the value of the caller's attribute `name`.
struct AttributeReference {
  std::string_view name;
  bool operator==(const AttributeReference&) const = default;
};
// Gives a name to some of the node's subgraphs, as ONNX does.
struct SubgraphRange {
  uint32_t first = 0;
  uint32_t count = 1;
  bool is_list = false;
  bool operator==(const SubgraphRange&) const = default;
};

// Strings are bytes. Values only refer to their content; Pool::NewAttribute copies it.
using AttributeValue = std::variant<OpaqueValue, int64_t, float, bool, std::string_view, Blob,
                                    ElementType, const Type*, const Tensor*, const SparseTensor*,
                                    IntSpan, FloatSpan, BoolSpan, StringSpan, ElementTypeSpan,
                                    TensorSpan, IntRows, AttributeReference, SubgraphRange>;

struct Attribute {
  std::string_view name;
  AttributeValue value;
  // How a file wrote this attribute, less any tensors and graphs. Empty for one that we made.
  FormatBytes spelling;

  template <typename T>
  std::optional<T> As() const {
    const T* const held = std::get_if<T>(&value);
    return held != nullptr ? std::optional<T>(*held) : std::nullopt;
  }
};

// Whether the value holds tensors or graphs, which the attribute's spelling leaves out.
inline bool HasOwnObjects(const Attribute& attribute) {
  return attribute.As<const Tensor*>() || attribute.As<TensorSpan>() ||
         attribute.As<const SparseTensor*>() || attribute.As<SubgraphRange>();
}

// An immutable list with unique names, in file order.
class Attributes : public absl::Span<const Attribute* const> {
 public:
  Attributes() = default;
  explicit Attributes(absl::Span<const Attribute* const> list) : Span(list) {}

  const Attribute* Find(std::string_view name) const {
    for (const Attribute* attribute : *this) {
      if (attribute->name == name) return attribute;
    }
    return nullptr;
  }
  bool Has(std::string_view name) const { return Find(name) != nullptr; }

  // Nothing if the attribute is absent or of another kind.
  template <typename T>
  std::optional<T> Get(std::string_view name) const {
    const Attribute* const attribute = Find(name);
    return attribute != nullptr ? attribute->As<T>() : std::nullopt;
  }
};

}  // namespace graphport
