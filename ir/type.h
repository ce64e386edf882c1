// The types of values. They are immutable, and shared through a Pool.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "absl/types/span.h"
#include "graphport/ir/attribute.h"
#include "graphport/ir/element_type.h"
#include "graphport/ir/family.h"

namespace graphport {

struct Dim {
  static constexpr int64_t kUnknown = -1;

  int64_t size = kUnknown;
  std::string_view name;  // Of an unknown size.

  bool known() const { return size >= 0; }
  bool operator==(const Dim&) const = default;
};

using Shape = absl::Span<const Dim>;

enum class TypeKind : uint8_t { kTensor, kSparseTensor, kSequence, kMap, kOptional, kOpaque };

struct Type {
  TypeKind kind = TypeKind::kTensor;
  ElementType element = ElementType::kUndefined;  // For a map, of its keys.
  std::optional<Shape> shape;                     // Empty for a scalar; nothing for unknown rank.
  const Type* contained = nullptr;                // In a sequence, map or optional.
  std::string_view layout;                        // GE's, such as "NCHW".
  Attributes attributes;                          // Of a GE descriptor.
  // The message that this type, or the one it was derived from, was read from.
  FormatBytes spelling;
  // Whether `spelling` describes this very type. If not, only its unmodelled fields still hold.
  bool spelled_exactly = false;

  bool is_tensor() const { return kind == TypeKind::kTensor; }
};

// Nothing if the rank or a size is unknown, or the product does not fit.
std::optional<int64_t> ElementCount(const Type& type);

// The size of a dense tensor of this type; nothing if that is not determined.
std::optional<int64_t> ByteSize(const Type& type);

}  // namespace graphport
