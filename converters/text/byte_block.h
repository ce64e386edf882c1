// Tests sixteen bytes at once. Compiles to SSE2 or NEON, and to plain code elsewhere.
#pragma once

#include <array>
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

// One bit for each flag, the first in the lowest.
inline uint32_t FlagBits(ByteFlags flags) {
#ifdef __SSE2__
  return _mm_movemask_epi8(std::bit_cast<__m128i>(flags));
#else
  const auto gather = [](uint64_t half) {
    return static_cast<uint32_t>(((half & 0x8040201008040201) * 0x0101010101010101) >> 56);
  };
  const auto halves = std::bit_cast<std::array<uint64_t, 2> >(flags);
  return gather(halves[0]) | (gather(halves[1]) << 8);
#endif
}

// The index of the first flag that is set, or kBlockSize.
inline ptrdiff_t FirstFlag(ByteFlags flags) {
  return std::countr_zero(FlagBits(flags) | (1U << kBlockSize));
}

}  // namespace graphport::text
