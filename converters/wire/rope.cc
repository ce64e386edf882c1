#include "graphport/converters/wire/rope.h"

#include <algorithm>
#include <array>

#include "graphport/converters/wire/schema.h"

namespace graphport::wire {

Range Rope::Append(std::string_view bytes) {
  size_ += bytes.size();
  pieces_.push_back(bytes);
  ends_.push_back(size_);
  return {size_ - bytes.size(), size_};
}

Range Rope::Append(const Writer& writer) {
  std::vector<std::string_view> pieces;
  writer.AppendPieces(pieces);
  for (const std::string_view piece : pieces) Append(piece);
  return {size_ - writer.size(), size_};
}

std::string_view Rope::Rest(size_t offset) const {
  const size_t index = std::ranges::upper_bound(ends_, offset) - ends_.begin();
  const std::string_view piece = pieces_[index];
  return piece.substr(piece.size() - (ends_[index] - offset));
}

void Rope::AppendPieces(Range range, std::vector<std::string_view>& pieces) const {
  for (; range.size() != 0; range.begin += pieces.back().size()) {
    pieces.push_back(Rest(range.begin).substr(0, range.size()));
  }
}

std::string_view Rope::View(Range range, Buffer& scratch) const {
  if (range.size() == 0) return {};
  const std::string_view first = Rest(range.begin);
  if (first.size() >= range.size()) return first.substr(0, range.size());
  std::vector<std::string_view> pieces;
  AppendPieces(range, pieces);
  scratch.Truncate(0);
  for (const std::string_view piece : pieces) scratch.Append(piece);
  return scratch.view();
}

uint64_t Rope::ReadVarintAt(size_t& offset) const {
  std::array<char, kMaxVarintSize> bytes{};
  for (char& byte : bytes) {
    byte = At(offset++);
    if (static_cast<uint8_t>(byte) < 0x80) break;
  }
  const char* cursor = bytes.data();
  return ReadVarint(cursor);
}

FieldPlace Rope::FieldAt(size_t offset) const {
  const size_t start = offset;
  const uint64_t tag = ReadVarintAt(offset);
  const auto type = static_cast<WireType>(tag & 7);
  size_t body = offset;
  if (type == WireType::kBytes) {
    const uint64_t length = ReadVarintAt(offset);
    body = offset;
    offset += length;
  } else if (type == WireType::kVarint) {
    ReadVarintAt(offset);
  } else {
    offset += FixedSize(type);
  }
  return {static_cast<uint32_t>(tag >> 3), {body, offset}, {start, offset}};
}

size_t Rope::FindFieldAbove(uint32_t number, Range fields) const {
  while (fields.size() != 0) {
    const FieldPlace field = FieldAt(fields.begin);
    if (field.number > number) break;
    fields.begin = field.whole.end;
  }
  return fields.begin;
}

}  // namespace graphport::wire
