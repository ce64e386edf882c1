// A growing byte buffer that, unlike std::string, hands out uninitialised room to write into.
#pragma once

#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <string_view>
#include <utility>

namespace graphport {

class Buffer {
 public:
  Buffer() = default;
  Buffer(Buffer&& other) noexcept { Swap(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    Swap(other);
    return *this;
  }
  ~Buffer() { std::free(begin_); }

  // Room for at least `count` more bytes. Write into it, then call Commit with where you stopped.
  char* Room(size_t count) {
    if (static_cast<size_t>(limit_ - end_) < count) [[unlikely]] {
      Grow(count);
    }
    return end_;
  }
  void Commit(char* end) { end_ = end; }

  void Append(std::string_view bytes) {
    if (bytes.empty()) return;
    std::memcpy(Room(bytes.size()), bytes.data(), bytes.size());
    end_ += bytes.size();
  }
  void Truncate(size_t size) { end_ = begin_ + size; }
  void ShrinkToFit();

  char* data() { return begin_; }
  size_t size() const { return end_ - begin_; }
  std::string_view view() const { return {begin_, size()}; }

 private:
  void Grow(size_t count);
  void Reallocate(size_t capacity);
  void Swap(Buffer& other) noexcept {
    std::swap(begin_, other.begin_);
    std::swap(end_, other.end_);
    std::swap(limit_, other.limit_);
  }

  char* begin_ = nullptr;
  char* end_ = nullptr;
  char* limit_ = nullptr;
};

}  // namespace graphport
