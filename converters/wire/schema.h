// The ONNX and GE schemas as compact tables, which drive validating, reading and printing.
//
// A map is a repeated field of entries here, so its order and its duplicates are kept.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "graphport/converters/wire/document.h"
#include "graphport/converters/wire/name_index.h"
#include "graphport/converters/wire/reader.h"

namespace graphport::wire {

// How many messages may enclose one another, counting the model. An ONNX subgraph takes three.
inline constexpr int kMaxNesting = 400;

inline std::string TooDeepCause() {
  return "messages are nested more than " + std::to_string(kMaxNesting) + " deep";
}

// The nesting of a model and of its graphs. A bare graph counts as if it were in a model.
inline constexpr int kModelNesting = 1;
inline constexpr int kGraphNesting = 2;

// About how many bytes of a graph make one run of a Document, and so one task for a core.
inline constexpr size_t kRunSize = size_t{256} << 10;

// The size of a kFixed32 or kFixed64 value.
inline size_t FixedSize(WireType type) { return type == WireType::kFixed32 ? 4 : 8; }

enum class FieldKind : uint8_t {
  kInt32,
  kInt64,
  kUint32,
  kUint64,
  kBool,
  kEnum,
  kFloat,
  kDouble,
  kBytes,  // Also `string`.
  kMessage,
};

struct EnumValue {
  std::string_view name;
  int32_t number = 0;
};

struct EnumSchema {
  // Null if no value has this number.
  const EnumValue* Find(int32_t number) const {
    return static_cast<uint32_t>(number) < by_number.size() ? by_number[number] : nullptr;
  }

  bool closed = false;  // Only the listed numbers are allowed.
  std::vector<EnumValue> values;
  std::vector<const EnumValue*> by_number;
  NameIndex<EnumValue> by_name;
};

struct MessageSchema;

struct FieldSchema {
  bool is_number() const { return wire_type != WireType::kBytes; }
  uint32_t tag() const {
    return (number << 3) | static_cast<uint8_t>(packed ? WireType::kBytes : wire_type);
  }

  std::string_view name;
  uint32_t number = 0;
  FieldKind kind = FieldKind::kInt64;
  WireType wire_type = WireType::kVarint;  // Of one element.
  bool repeated = false;
  bool packed = false;
  bool omits_default = false;  // Zero or empty is the same as absent.
  bool requires_utf8 = false;
  uint64_t bit = 0;     // Stands for this field in a set of its message's fields.
  uint64_t rivals = 0;  // The fields that it would replace: itself if singular, and its oneof.
  const MessageSchema* message = nullptr;
  const EnumSchema* enumeration = nullptr;
  std::array<char, 32> padded_name{};  // Can be copied without regard to its length.
};

struct MessageSchema {
  // Null for an unknown field.
  const FieldSchema* Find(uint32_t number) const {
    return number < by_number.size() ? by_number[number] : nullptr;
  }

  bool IsReserved(std::string_view field_name) const;

  std::string_view name;        // With its package.
  uint64_t always_written = 0;  // The key and the value of a map entry.
  std::vector<const FieldSchema*> by_number;
  std::vector<FieldSchema> fields;  // In ascending order of number.
  std::vector<std::string_view> reserved_names;
  NameIndex<FieldSchema> by_name;
};

// The message that a file holds, and the message of its graphs. A schema is built on first use.
const MessageSchema& RootSchema(Root root);
const MessageSchema& GraphSchema(Root root);

// Null if neither schema has a message of this full name.
const MessageSchema* FindMessageSchema(std::string_view name);

}  // namespace graphport::wire
