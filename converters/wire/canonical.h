// What a message means when its fields are out of order, repeated though singular, or left out.
//
// Canonical is how libprotobuf would serialise it after parsing, except that maps keep their order.
#pragma once

#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "graphport/converters/io/buffer.h"
#include "graphport/converters/wire/rope.h"
#include "graphport/converters/wire/schema.h"

namespace graphport::wire {

// One string, one message, or a run of numbers.
struct FieldValue {
  const FieldSchema& field;
  // Its bytes. Only a singular message can have several parts, which merge. The part is empty for
  // the key or value that a map entry leaves out.
  std::span<const Range> parts;
  Range whole;  // With the tag; only for a repeated field.
};

// Visits the values that count, in ascending order of field number, for the message that `parts`
// make up. Fails on an unknown field.
absl::Status VisitValues(const Rope& rope, std::span<const Range> parts, const MessageSchema& type,
                         absl::FunctionRef<absl::Status(const FieldValue&)> visit);

// Appends the canonical form of well-formed `fields` to `out`. Fails on an unknown field.
absl::Status Canonicalize(std::string_view fields, const MessageSchema& type, Buffer& out);

// Reads one number of `field`: its bits, or its varint cut to the field's width.
inline uint64_t ReadNumber(const FieldSchema& field, const char*& cursor) {
  if (field.wire_type != WireType::kVarint) {
    uint64_t bits = 0;
    if (field.wire_type == WireType::kFixed32) {
      std::memcpy(&bits, cursor, sizeof(float));
    } else {
      std::memcpy(&bits, cursor, sizeof(double));
    }
    cursor += FixedSize(field.wire_type);
    return bits;
  }
  const uint64_t value = ReadVarint(cursor);
  if (field.kind == FieldKind::kInt32 || field.kind == FieldKind::kEnum) {
    return static_cast<int64_t>(static_cast<int32_t>(value));
  }
  if (field.kind == FieldKind::kBool) return value != 0 ? 1 : 0;
  return field.kind == FieldKind::kUint32 ? static_cast<uint32_t>(value) : value;
}

// Calls `visit(uint64_t)` for each number in a part of a FieldValue, until it returns false.
template <typename Visit>
bool ForEachNumber(const FieldSchema& field, std::string_view part, Visit visit) {
  if (part.empty()) return field.repeated || visit(0);
  for (const char* cursor = part.data(); cursor != part.data() + part.size();) {
    if (!visit(ReadNumber(field, cursor))) return false;
  }
  return true;
}

}  // namespace graphport::wire
