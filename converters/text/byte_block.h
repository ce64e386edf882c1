// Tests sixteen bytes at once. Compiles to SSE2 or NEON, and to plain code elsewhere.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace graphport::text {

inline constexpr ptrdiff_t kBlockSize = 16;

// Comparing a block gives ByteFlags, with all bits set in the bytes where the comparison holds.
using ByteBlock = uint8_t __attribute__((vector_size(kBlockSize)));
using ByteFlags = int8_t __attribute__((vector_size(kBlockSize)));

inline ByteBlock LoadBlock(const char* bytes) {
  ByteBlock block;
  std::memcpy(&block, bytes, sizeof block);
  return block;
}

inline ByteFlags InRange(ByteBlock block, uint8_t first, uint8_t last) {
  return block - first <= static_cast<uint8_t>(last - first);
}

// The index of the first flag that is set, or kBlockSize.
inline ptrdiff_t FirstFlag(ByteFlags flags) {
#ifdef __SSE2__
  const auto bits = static_cast<uint32_t>(_mm_movemask_epi8(std::bit_cast<__m128i>(flags)));
  return std::countr_zero(bits | (1U << kBlockSize));
#else
  struct Halves {
    uint64_t low, high;
  };
  const auto [low, high] = std::bit_cast<Halves>(flags);
  return (low != 0 ? std::countr_zero(low) : 64 + std::countr_zero(high)) / 8;
#endif
}

}  // namespace graphport::text
