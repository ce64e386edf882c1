// Walks protobuf wire bytes without copying them.
//
// The bytes must be well formed: they have passed wire::Validate, or came from the text reader or
// a wire::Writer. Checking once, up front, keeps error handling out of every decoder.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <iterator>
#include <string_view>

namespace graphport::wire {

static_assert(std::endian::native == std::endian::little, "numbers are copied as they are stored");

enum class WireType : uint8_t { kVarint = 0, kFixed64 = 1, kBytes = 2, kFixed32 = 5 };

inline uint64_t ReadVarint(const char*& cursor) {
  uint64_t value = static_cast<uint8_t>(*cursor++);
  if (value < 0x80) [[likely]] {
    return value;
  }
  value &= 0x7f;
  for (int shift = 7;; shift += 7) {
    const uint64_t byte = static_cast<uint8_t>(*cursor++);
    value |= (byte & 0x7f) << shift;
    if (byte < 0x80) return value;
  }
}

struct Field {
  uint32_t number = 0;
  WireType type = WireType::kVarint;
  uint64_t varint = 0;     // For kVarint.
  std::string_view bytes;  // What follows the tag and the length. Packed or not, a run of elements.
  std::string_view whole;  // With the tag.

  int64_t AsInt() const { return static_cast<int64_t>(varint); }
  float AsFloat() const {
    float value = 0;
    std::memcpy(&value, bytes.data(), sizeof value);
    return value;
  }
};

inline Field ReadField(const char*& cursor) {
  Field field;
  const char* const start = cursor;
  const uint64_t tag = ReadVarint(cursor);
  field.number = static_cast<uint32_t>(tag >> 3);
  field.type = static_cast<WireType>(tag & 7);
  const char* body = cursor;
  if (field.type == WireType::kBytes) {
    const uint64_t length = ReadVarint(cursor);
    body = cursor;
    cursor += length;
  } else if (field.type == WireType::kVarint) {
    field.varint = ReadVarint(cursor);
  } else {
    cursor += field.type == WireType::kFixed32 ? 4 : 8;
  }
  field.bytes = {body, cursor};
  field.whole = {start, cursor};
  return field;
}

// The fields of a message, in stored order: `for (const Field& field : Fields(message))`.
class Fields {
 public:
  class Iterator {
   public:
    explicit Iterator(std::string_view message)
        : cursor_(message.data()), end_(message.data() + message.size()) {
      ++*this;
    }
    const Field& operator*() const { return field_; }
    Iterator& operator++() {
      done_ = cursor_ == end_;
      if (!done_) field_ = ReadField(cursor_);
      return *this;
    }
    bool operator==(std::default_sentinel_t /*end*/) const { return done_; }

   private:
    const char* cursor_;
    const char* end_;
    Field field_;
    bool done_ = false;
  };

  explicit Fields(std::string_view message) : message_(message) {}
  Iterator begin() const { return Iterator(message_); }
  static std::default_sentinel_t end() { return {}; }

 private:
  std::string_view message_;
};

// Calls `visit(int64_t)` for each number in a run of varints, such as Field::bytes.
template <typename Visit>
void ForEachVarint(std::string_view run, Visit visit) {
  const char* cursor = run.data();
  const char* const end = cursor + run.size();
  while (cursor != end) visit(static_cast<int64_t>(ReadVarint(cursor)));
}

// The last occurrence of a field, which is the one that counts. Its number is 0 if there is none.
inline Field FindField(std::string_view message, uint32_t number) {
  Field found;
  for (const Field& field : Fields(message)) {
    if (field.number == number) found = field;
  }
  return found;
}

}  // namespace graphport::wire
