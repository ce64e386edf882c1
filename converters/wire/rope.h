// Wire bytes that lie in several pieces, addressed as if they were one string.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "graphport/converters/io/buffer.h"
#include "graphport/converters/wire/writer.h"

namespace graphport::wire {

struct Range {
  size_t size() const { return end - begin; }

  size_t begin = 0;
  size_t end = 0;
};

// Where a field lies in a rope; compare Field.
struct FieldPlace {
  uint32_t number = 0;
  Range bytes;
  Range whole;
};

// Refers to the bytes that it is given.
class Rope {
 public:
  // Each returns where the new bytes lie.
  Range Append(std::string_view bytes);
  Range Append(const Writer& writer);

  void AppendPieces(Range range, std::vector<std::string_view>& pieces) const;
  // The bytes in one piece, which is built in `scratch` if it has to be.
  std::string_view View(Range range, Buffer& scratch) const;
  char At(size_t offset) const { return Rest(offset).front(); }

  // The well-formed field that begins at `offset`. Its content is not read.
  FieldPlace FieldAt(size_t offset) const;
  // Where the first of `fields` with a number above `number` begins, or else their end.
  size_t FindFieldAbove(uint32_t number, Range fields) const;

 private:
  // From `offset` to the end of its piece.
  std::string_view Rest(size_t offset) const;
  uint64_t ReadVarintAt(size_t& offset) const;

  std::vector<std::string_view> pieces_;
  std::vector<size_t> ends_;
  size_t size_ = 0;
};

}  // namespace graphport::wire
