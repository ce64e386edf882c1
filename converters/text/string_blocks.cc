// Weights mix plain characters and escapes at random, which defeats branch prediction. So every
// position of a window is decoded as if a character or an escape began there, and bit masks then
// pick the positions where one really does.
#include "graphport/converters/text/string_blocks.h"

#include <array>
#include <bit>
#include <cstdint>

namespace graphport::text {
namespace {

constexpr ptrdiff_t kWindowSize = 64;
constexpr ptrdiff_t kLongestEscape = 4;

// The masks have a bit for each position.
struct Window {
  std::array<char, kWindowSize> values;
  uint64_t backslashes = 0;
  uint64_t octal_escapes = 0;
  uint64_t unhandled = 0;
};

inline void DecodeEveryPosition(const char* text, ptrdiff_t offset, char quote, Window& window) {
  const ByteBlock first = LoadBlock(text + offset);
  const ByteBlock second = LoadBlock(text + offset + 1);
  const ByteBlock third = LoadBlock(text + offset + 2) - '0';
  const ByteBlock fourth = LoadBlock(text + offset + 3) - '0';

  const ByteFlags is_backslash = first == '\\';
  const ByteFlags is_octal = (((second - '0') | third | fourth) & 0xf8) == 0;
  const auto meaning = [&](uint8_t letter, uint8_t byte) {
    return std::bit_cast<ByteBlock>(second == letter) & byte;
  };
  const ByteBlock short_value = meaning('n', '\n') | meaning('r', '\r') | meaning('t', '\t') |
                                meaning('"', '"') | meaning('\'', '\'') | meaning('\\', '\\');
  const ByteBlock escape_value = is_octal ? (second << 6) | (third << 3) | fourth : short_value;
  const ByteBlock value = is_backslash ? escape_value : first;
  const ByteFlags is_unhandled =
      (is_backslash & ~is_octal & (short_value == 0)) | StringEnders(first, quote);

  std::memcpy(window.values.data() + offset, &value, kBlockSize);
  window.backslashes |= uint64_t{FlagBits(is_backslash)} << offset;
  window.octal_escapes |= uint64_t{FlagBits(is_octal)} << offset;
  window.unhandled |= uint64_t{FlagBits(is_unhandled)} << offset;
}

// The first, third and so on of each run of backslashes. The subtraction's borrow runs through a
// run, and flips the alternating pattern for those that start at an odd position.
uint64_t EscapeStarts(uint64_t backslashes) {
  constexpr uint64_t kOddBits = 0xaaaaaaaaaaaaaaaa;
  return ((((backslashes << 1) | kOddBits) - backslashes) ^ kOddBits) & backslashes;
}

}  // namespace

const char* DecodePrinted(const char* at, const char* end, char quote, Buffer& out) {
  // Something begins in the last few positions, and the next window starts there.
  constexpr ptrdiff_t kOverlapStart = kWindowSize - kLongestEscape;
  while (end - at >= kWindowSize + kLongestEscape) {
    Window window;
#pragma GCC unroll 4
    for (ptrdiff_t offset = 0; offset < kWindowSize; offset += kBlockSize) {
      DecodeEveryPosition(at, offset, quote, window);
    }
    const uint64_t escapes = EscapeStarts(window.backslashes);
    const uint64_t octal = escapes & window.octal_escapes;
    uint64_t starts = ~((escapes << 1) | (octal << 2) | (octal << 3));
    const int size =
        std::countr_zero(starts & (window.unhandled | (~uint64_t{0} << kOverlapStart)));
    starts &= (uint64_t{1} << size) - 1;

    char* room = out.Room(kWindowSize);
    for (; starts != 0; starts &= starts - 1) *room++ = window.values[std::countr_zero(starts)];
    out.Commit(room);
    at += size;
    if (size < kOverlapStart || escapes == 0) break;
  }
  return at;
}

}  // namespace graphport::text
