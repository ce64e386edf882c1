#include "graphport/converters/wire/writer.h"

#include <array>
#include <cstring>

namespace graphport::wire {

void Writer::RawBorrowed(std::string_view bytes) {
  constexpr size_t kWorthBorrowing = 512;
  if (bytes.size() < kWorthBorrowing) {
    Raw(bytes);
    return;
  }
  borrowed_.push_back({buffer_.size(), bytes});
  borrowed_size_ += bytes.size();
}

void Writer::EndLong(const Mark& mark, size_t length) {
  std::array<char, kMaxVarintSize> prefix{};
  const size_t prefix_size = WriteVarint(length, prefix.data()) - prefix.data();
  const size_t shift = prefix_size - 1;
  const size_t body_size = buffer_.size() - mark.body;
  buffer_.Commit(buffer_.Room(shift) + shift);
  char* const body = buffer_.data() + mark.body;
  std::memmove(body + shift, body, body_size);
  std::memcpy(body - 1, prefix.data(), prefix_size);
  for (size_t i = mark.borrowed_count; i < borrowed_.size(); ++i) borrowed_[i].offset += shift;
}

void Writer::AppendPieces(std::vector<std::string_view>& pieces) const {
  const std::string_view own = buffer_.view();
  size_t done = 0;
  for (const Borrowed& borrowed : borrowed_) {
    if (borrowed.offset > done) pieces.push_back(own.substr(done, borrowed.offset - done));
    pieces.push_back(borrowed.bytes);
    done = borrowed.offset;
  }
  if (done < own.size()) pieces.push_back(own.substr(done));
}

std::string_view Writer::Flatten(Buffer& scratch) const {
  if (borrowed_.empty()) return buffer_.view();
  std::vector<std::string_view> pieces;
  AppendPieces(pieces);
  scratch.Truncate(0);
  scratch.Room(size());
  for (const std::string_view piece : pieces) scratch.Append(piece);
  return scratch.view();
}

std::string Writer::ToString() const {
  Buffer scratch;
  return std::string(Flatten(scratch));
}

void Writer::Clear() {
  buffer_.Truncate(0);
  borrowed_.clear();
  borrowed_size_ = 0;
}

}  // namespace graphport::wire
