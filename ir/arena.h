// Memory that is handed out piece by piece and freed all at once.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "absl/types/span.h"

namespace graphport {

// Not thread safe: give each thread its own, and Share them afterwards.
class Arena {
 public:
  Arena() = default;
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;

  // `count` value-initialised objects.
  template <typename T>
  absl::Span<T> NewArray(size_t count) {
    T* const first = Allocate<T>(count);
    std::uninitialized_value_construct_n(first, count);
    return {first, count};
  }
  template <typename T>
  T* New(const T& value) {
    return std::construct_at(Allocate<T>(1), value);
  }
  template <typename T>
  absl::Span<T> CopyArray(absl::Span<const T> values) {
    T* const first = Allocate<T>(values.size());
    std::uninitialized_copy(values.begin(), values.end(), first);
    return {first, values.size()};
  }
  template <typename T>
  absl::Span<T> CopyArray(const std::vector<T>& values) {
    return CopyArray(absl::MakeConstSpan(values));
  }
  std::string_view Copy(std::string_view text) {
    return {CopyArray(absl::Span<const char>(text)).data(), text.size()};
  }

  // Keeps something that views point into, such as a mapped file, for as long as this arena.
  void Keep(std::shared_ptr<const void> owner) { owners_.push_back(std::move(owner)); }
  // Keeps everything that `other` holds now.
  void Share(const Arena& other);

 private:
  static constexpr size_t kAlignment = 8;

  template <typename T>
  T* Allocate(size_t count) {
    static_assert(std::is_trivially_destructible_v<T> && alignof(T) <= kAlignment);
    // NOLINTNEXTLINE(bugprone-sizeof-expression): arrays of pointers are intended.
    const size_t size = ((count * sizeof(T)) + kAlignment - 1) & ~(kAlignment - 1);
    if (size > static_cast<size_t>(limit_ - cursor_)) [[unlikely]] {
      return static_cast<T*>(AllocateInNewBlock(size));
    }
    return static_cast<T*>(static_cast<void*>(std::exchange(cursor_, cursor_ + size)));
  }
  void* AllocateInNewBlock(size_t size);

  std::vector<std::shared_ptr<const void>> owners_;
  char* cursor_ = nullptr;
  char* limit_ = nullptr;
  size_t next_block_size_ = 4096;
};

}  // namespace graphport
