#include "graphport/converters/wire/validate.h"

#include <cstdint>
#include <limits>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "utf8_validity.h"

namespace graphport::wire {
namespace {

// What is wrong, or null. Plain pointers keep the path without defects cheap.
using Cause = const char*;

constexpr Cause kCutShort = "the data ends in the middle of a field";

inline Cause CheckVarint(const char*& cursor, const char* end, uint64_t& value) {
  value = 0;
  for (int shift = 0; shift < 64; shift += 7) {
    if (cursor == end) return kCutShort;
    const uint64_t byte = static_cast<uint8_t>(*cursor++);
    value |= (byte & 0x7f) << shift;
    if (byte < 0x80) [[likely]] {
      return nullptr;
    }
  }
  return "a varint is longer than 10 bytes";
}

[[gnu::always_inline]] inline Cause CheckFraming(const char*& cursor, const char* end,
                                                 Field& field) {
  constexpr ptrdiff_t kMaxTagSize = 5;
  const char* const start = cursor;
  uint64_t tag = 0;
  if (const Cause cause = CheckVarint(cursor, end, tag)) return cause;
  if (cursor - start > kMaxTagSize || tag > std::numeric_limits<uint32_t>::max()) {
    return "a field number is too large";
  }
  field.number = static_cast<uint32_t>(tag >> 3);
  field.type = static_cast<WireType>(tag & 7);
  if (field.number == 0) return "a field has the number 0";
  const char* body = cursor;
  uint64_t length = 0;
  if (field.type == WireType::kBytes) {
    if (const Cause cause = CheckVarint(cursor, end, length)) return cause;
    body = cursor;
  } else if (field.type == WireType::kVarint) {
    if (const Cause cause = CheckVarint(cursor, end, field.varint)) return cause;
  } else if (field.type == WireType::kFixed32 || field.type == WireType::kFixed64) {
    length = FixedSize(field.type);
  } else {
    return "a field is a group or has an invalid wire type";
  }
  if (length > static_cast<uint64_t>(end - cursor)) {
    return "the field is longer than what holds it; the file is cut short or damaged";
  }
  cursor += length;
  field.bytes = {body, cursor};
  field.whole = {start, cursor};
  return nullptr;
}

Cause CheckPackedRun(std::string_view run, WireType element) {
  if (element != WireType::kVarint) {
    return run.size() % FixedSize(element) == 0 ? nullptr : kCutShort;
  }
  const char* const end = run.data() + run.size();
  uint64_t ignored = 0;
  for (const char* cursor = run.data(); cursor != end;) {
    if (const Cause cause = CheckVarint(cursor, end, ignored)) return cause;
  }
  return nullptr;
}

// Checks all but the inside of a message.
inline Cause CheckValue(const Field& field, const FieldSchema& schema) {
  if (field.type != schema.wire_type) {
    if (schema.repeated && field.type == WireType::kBytes) {
      return CheckPackedRun(field.bytes, schema.wire_type);
    }
    return "the field has the wrong wire type";
  }
  if (schema.requires_utf8 && !utf8_range::IsStructurallyValid(field.bytes)) {
    return "the string is not UTF-8";
  }
  return nullptr;
}

bool CheckFields(std::string_view fields, const MessageSchema& type, int nesting, Defect& defect) {
  const char* const end = fields.data() + fields.size();
  for (const char* cursor = fields.data(); cursor != end;) {
    const char* const start = cursor;
    Field field;
    Cause cause = CheckFraming(cursor, end, field);
    const FieldSchema* const schema = type.Find(field.number);
    if (cause == nullptr && schema != nullptr) cause = CheckValue(field, *schema);
    if (cause != nullptr) [[unlikely]] {
      defect = {start, cause};
      return false;
    }
    if (schema == nullptr || schema->message == nullptr) continue;
    if (nesting == kMaxNesting) [[unlikely]] {
      defect = {start, TooDeepCause()};
      return false;
    }
    if (!CheckFields(field.bytes, *schema->message, nesting + 1, defect)) return false;
  }
  return true;
}

// The fields that lead to the one at `target`, such as {"graph", "node[7]"}. Everything before
// `target` is sound.
std::vector<std::string> PathTo(const char* target, std::string_view message,
                                const MessageSchema* type) {
  std::vector<std::string> path;
  while (type != nullptr) {
    std::vector<size_t> seen(type->by_number.size());
    const char* cursor = message.data();
    Field field;
    bool is_target = false;
    while (true) {
      field = {};
      is_target = cursor == target;
      CheckFraming(cursor, message.data() + message.size(), field);
      if (is_target || cursor > target) break;
      if (field.number < seen.size()) ++seen[field.number];
    }
    const FieldSchema* const schema = type->Find(field.number);
    if (schema == nullptr) break;
    path.emplace_back(schema->name);
    if (schema->repeated && !schema->is_number()) {
      absl::StrAppend(&path.back(), "[", seen[field.number], "]");
    }
    type = is_target ? nullptr : schema->message;
    message = field.bytes;
  }
  return path;
}

}  // namespace

std::optional<Defect> ReadUntrustedField(const char*& cursor, const char* end, Field& field) {
  const char* const start = cursor;
  if (const Cause cause = CheckFraming(cursor, end, field)) return Defect{start, cause};
  return std::nullopt;
}

std::optional<Defect> FindDefect(std::string_view fields, const MessageSchema& type, int nesting) {
  Defect defect;
  if (CheckFields(fields, type, nesting, defect)) return std::nullopt;
  return defect;
}

absl::Status DescribeDefect(const Defect& defect, std::string_view message,
                            const MessageSchema& type) {
  constexpr size_t kStepsAtEachEnd = 6;
  std::vector<std::string> path = PathTo(defect.field, message, &type);
  if (path.size() > (2 * kStepsAtEachEnd) + 1) {
    path.erase(path.begin() + kStepsAtEachEnd + 1, path.end() - kStepsAtEachEnd);
    path[kStepsAtEachEnd] = "(...)";
  }
  return absl::InvalidArgumentError(absl::StrCat("byte ", defect.field - message.data(),
                                                 path.empty() ? "" : ", in ",
                                                 absl::StrJoin(path, "."), ": ", defect.cause));
}

}  // namespace graphport::wire
