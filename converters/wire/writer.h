// Builds protobuf wire bytes. Large byte strings are referred to, not copied.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "graphport/converters/io/buffer.h"
#include "graphport/converters/wire/reader.h"

namespace graphport::wire {

inline constexpr size_t kMaxVarintSize = 10;

inline char* WriteVarint(uint64_t value, char* out) {
  for (; value >= 0x80; value >>= 7) *out++ = static_cast<char>(value | 0x80);
  *out++ = static_cast<char>(value);
  return out;
}

class Writer {
 public:
  // An open length-delimited field; see Begin.
  struct Mark {
    size_t body;
    size_t borrowed_size;
    size_t borrowed_count;
  };

  void Varint(uint64_t value) { buffer_.Commit(WriteVarint(value, buffer_.Room(kMaxVarintSize))); }
  void Tag(uint32_t number, WireType type) {
    Varint((uint64_t{number} << 3) | static_cast<uint8_t>(type));
  }
  // Bytes that are already encoded.
  void Raw(std::string_view bytes) { buffer_.Append(bytes); }
  // The same, for bytes that outlive this writer and may be large.
  void RawBorrowed(std::string_view bytes);

  void Int(uint32_t number, int64_t value) {
    Tag(number, WireType::kVarint);
    Varint(static_cast<uint64_t>(value));
  }
  void Float(uint32_t number, float value) {
    Tag(number, WireType::kFixed32);
    Raw({reinterpret_cast<const char*>(&value), sizeof value});
  }
  void Bytes(uint32_t number, std::string_view bytes) {
    Tag(number, WireType::kBytes);
    Varint(bytes.size());
    Raw(bytes);
  }
  void BorrowedBytes(uint32_t number, std::string_view bytes) {
    Tag(number, WireType::kBytes);
    Varint(bytes.size());
    RawBorrowed(bytes);
  }

  // Opens a nested message or packed run, which End closes.
  Mark Begin(uint32_t number) {
    Tag(number, WireType::kBytes);
    buffer_.Commit(buffer_.Room(1) + 1);
    return {buffer_.size(), borrowed_size_, borrowed_.size()};
  }
  void End(const Mark& mark) {
    const size_t length = (buffer_.size() - mark.body) + (borrowed_size_ - mark.borrowed_size);
    if (length < 0x80) {
      buffer_.data()[mark.body - 1] = static_cast<char>(length);
    } else {
      EndLong(mark, length);
    }
  }
  template <typename WriteBody>
  void Message(uint32_t number, WriteBody write_body) {
    const Mark mark = Begin(number);
    write_body();
    End(mark);
  }

  size_t size() const { return buffer_.size() + borrowed_size_; }
  // Appends the content, in order.
  void AppendPieces(std::vector<std::string_view>& pieces) const;
  // The content in one piece, which is built in `scratch` if any of it is borrowed.
  std::string_view Flatten(Buffer& scratch) const;
  std::string ToString() const;
  void Clear();
  void ShrinkToFit() { buffer_.ShrinkToFit(); }

 private:
  struct Borrowed {
    size_t offset;  // Where in the buffer the bytes belong.
    std::string_view bytes;
  };

  void EndLong(const Mark& mark, size_t length);

  Buffer buffer_;
  std::vector<Borrowed> borrowed_;
  size_t borrowed_size_ = 0;
};

}  // namespace graphport::wire
