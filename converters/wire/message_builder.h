// Builds wire bytes in one piece, in time that does not depend on how deeply they nest.
//
// Writer moves a message's bytes once for each message around it, which is cheap because it borrows
// the large ones. Bytes that are decoded from text have nothing to be borrowed from.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <vector>

#include "graphport/converters/io/buffer.h"
#include "graphport/converters/wire/schema.h"
#include "graphport/converters/wire/writer.h"

namespace graphport::wire {

class MessageBuilder {
 public:
  // Appends to `buffer`.
  explicit MessageBuilder(Buffer& buffer) : buffer_(buffer) {}

  Buffer& buffer() { return buffer_; }

  // One number, as its varint or its bits. A packed one belongs between Begin and End.
  void Number(const FieldSchema& field, uint64_t value) {
    char* out = buffer_.Room(2 * kMaxVarintSize);
    if (!field.packed) out = WriteVarint(field.tag(), out);
    if (field.wire_type == WireType::kVarint) {
      buffer_.Commit(WriteVarint(value, out));
    } else {
      std::memcpy(out, &value, sizeof value);
      buffer_.Commit(out + FixedSize(field.wire_type));
    }
  }

  // A string, or a message that is already encoded.
  void Bytes(const FieldSchema& field, std::string_view bytes) {
    char* const out = WriteVarint(field.tag(), buffer_.Room(2 * kMaxVarintSize));
    buffer_.Commit(WriteVarint(bytes.size(), out));
    buffer_.Append(bytes);
  }

  // Opens a message, a string or a packed run, which End closes.
  void Begin(const FieldSchema& field) {
    buffer_.Commit(WriteVarint(field.tag(), buffer_.Room(kMaxVarintSize)) + 1);
    open_.push_back({buffer_.size(), 1});
  }
  void End() {
    const size_t length = body().size();
    const size_t prefix_size = (std::bit_width(length | 1) + 6) / 7;
    if (prefix_size > open_.back().prefix_size) WidenPrefixes(prefix_size);
    WriteVarint(length, buffer_.data() + open_.back().body - prefix_size);
    open_.pop_back();
  }
  // What the innermost open field holds so far.
  std::string_view body() const {
    return {buffer_.data() + open_.back().body, buffer_.size() - open_.back().body};
  }

  // Forgets the open fields, after an error.
  void Abandon() { open_.clear(); }

 private:
  struct OpenField {
    size_t body;
    size_t prefix_size;  // The room for its length.
  };

  void WidenPrefixes(size_t prefix_size);

  Buffer& buffer_;
  std::vector<OpenField> open_;
};

}  // namespace graphport::wire
