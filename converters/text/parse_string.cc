#include "graphport/converters/text/parse_string.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>

#include "absl/strings/str_format.h"
#include "graphport/converters/text/string_blocks.h"

namespace graphport::text {
namespace {

// What a backslash and this one character stand for, or 0.
constexpr std::array<uint8_t, 256> kShortEscapes = [] {
  constexpr std::string_view kLetters = "abfnrtv\\?'\"";
  constexpr std::string_view kMeanings = "\a\b\f\n\r\t\v\\?'\"";
  std::array<uint8_t, 256> table{};
  for (size_t i = 0; i < kLetters.size(); ++i) table[kLetters[i]] = kMeanings[i];
  return table;
}();

// Reads between `fewest` and `most` digits.
bool ReadDigits(const char*& at, const char* end, int base, ptrdiff_t fewest, ptrdiff_t most,
                uint32_t& value) {
  const char* const stop = std::from_chars(at, at + std::min(most, end - at), value, base).ptr;
  if (stop - at < fewest) return false;
  at = stop;
  return true;
}

void AppendByte(uint32_t value, Buffer& out) {
  const auto byte = static_cast<char>(value);
  out.Append({&byte, 1});
}

void AppendUtf8(uint32_t code_point, Buffer& out) {
  if (code_point < 0x80) {
    AppendByte(code_point, out);
  } else if (code_point > 0x10ffff) {
    out.Append(absl::StrFormat("\\U%08x", code_point));  // As TextFormat does.
  } else {
    int trailing = 1 + static_cast<int>(code_point >= 0x800) + (code_point >= 0x10000 ? 1 : 0);
    AppendByte((0xff80 >> trailing) | (code_point >> (6 * trailing)), out);
    while (trailing-- > 0) AppendByte(0x80 | ((code_point >> (6 * trailing)) & 0x3f), out);
  }
}

// Joins a leading surrogate with a trailing one, if that is what follows.
uint32_t JoinSurrogates(uint32_t leading, const char*& at, const char* end) {
  if ((leading & ~0x3ffU) != 0xd800 || !std::string_view(at, end).starts_with("\\u"))
    return leading;
  const char* after = at + 2;
  uint32_t trailing = 0;
  if (!ReadDigits(after, end, 16, 4, 4, trailing) || (trailing & ~0x3ffU) != 0xdc00) return leading;
  at = after;
  return 0x10000 + ((leading & 0x3ff) << 10) + (trailing & 0x3ff);
}

// Decodes any escape; `at` is after its backslash.
bool DecodeEscape(const char*& at, const char* end, Buffer& out) {
  if (at == end) return false;
  uint32_t value = 0;
  if (!ReadDigits(at, end, 8, 1, 3, value)) {
    const char letter = *at++;
    if (letter == 'u' || letter == 'U') {
      const ptrdiff_t digits = letter == 'u' ? 4 : 8;
      if (!ReadDigits(at, end, 16, digits, digits, value) || value > 0x1fffff) return false;
      AppendUtf8(JoinSurrogates(value, at, end), out);
      return true;
    }
    value = kShortEscapes[static_cast<uint8_t>(letter)];
    const bool is_hex = letter == 'x' || letter == 'X';
    if (is_hex ? !ReadDigits(at, end, 16, 1, 2, value) : value == 0) return false;
  }
  AppendByte(value, out);
  return true;
}

// Decodes from `at` to the closing quote, and leaves `at` there.
[[gnu::noinline]] bool DecodeRest(Scanner& scanner, const char*& at, char quote, Buffer& out) {
  const char* const end = scanner.end();
  while (true) {
    const char* const start = at;
    const char c = scanner.CharAt(at);
    if (c == quote) return true;
    if (c == '\n' || at == end) return scanner.Fail(at, "the string has no closing quote");
    if (c == '\0') return scanner.Fail(at, "the string holds an unescaped NUL");
    // Some writers use hexadecimal throughout, where trying blocks each time would be a waste.
    if (c != '\\' || scanner.CharAt(at + 1) != 'x') {
      at = CopyPlain(DecodePrinted(at, end, quote, out), end, quote, out);
    }
    if (at != start) continue;
    ++at;
    if (c != '\\') {
      AppendByte(c, out);
    } else if (!DecodeEscape(at, end, out)) {
      return scanner.Fail(start, "the string holds an invalid escape");
    }
  }
}

}  // namespace

bool ParseString(Scanner& scanner, Buffer& out) {
  if (!IsQuote(scanner.Peek())) return scanner.FailExpecting("a string");
  do {
    const char quote = scanner.Peek();
    const char* at = CopyPlain(scanner.position() + 1, scanner.end(), quote, out);
    if (scanner.CharAt(at) != quote && !DecodeRest(scanner, at, quote, out)) return false;
    scanner.MoveTo(at + 1);
  } while (IsQuote(scanner.Peek()));
  return true;
}

}  // namespace graphport::text
