// Remembers what recent messages decoded to. Files repeat a few types and attributes thousands of
// times, and a cache of fixed size shares them without growing on a file that does not.
#pragma once

#include <algorithm>
#include <bit>
#include <string_view>
#include <vector>

#include "absl/hash/hash.h"

namespace graphport {

template <typename T>
class DecodeCache {
 public:
  explicit DecodeCache(size_t input_size)
      : slots_(std::bit_ceil(std::clamp<size_t>(input_size / 512, 16, kMostSlots))) {}

  // `bytes` must outlive the cache. `decode` may use the cache too, and may return null.
  template <typename Decode>
  const T* Get(std::string_view bytes, Decode decode) {
    if (bytes.size() > kLargestCached) return decode();
    Slot& slot = slots_[absl::HashOf(bytes) & (slots_.size() - 1)];
    if (slot.decoded == nullptr || slot.bytes != bytes) {
      const T* const decoded = decode();
      slot = {bytes, decoded};
    }
    return slot.decoded;
  }

 private:
  static constexpr size_t kMostSlots = 1 << 14;
  // Larger messages hold weights, which hashing would read.
  static constexpr size_t kLargestCached = 2048;

  struct Slot {
    std::string_view bytes;
    const T* decoded = nullptr;
  };

  std::vector<Slot> slots_;
};

}  // namespace graphport
