#include "graphport/converters/text/format_value.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>
#include <limits>

#include "graphport/converters/text/byte_block.h"

namespace graphport::text {
namespace {

using wire::FieldKind;

char* Copy(std::string_view text, char* out) { return std::ranges::copy(text, out).out; }

// Text holds the sign of a NaN but not its payload, and changing a weight's bits is not harmless.
template <typename Real, typename Bits>
bool LosesWeightBits(const wire::FieldSchema& field, Bits bits) {
  constexpr Bits kPlainNan = std::bit_cast<Bits>(std::numeric_limits<Real>::quiet_NaN());
  return (bits << 1) != (kPlainNan << 1) &&
         (field.name == "float_data" || field.name == "double_data");
}

// "%.6g" or "%.15g" if that reads back as the same number, and otherwise "%.9g" or "%.17g".
template <typename Real, typename Bits>
char* FormatReal(const wire::FieldSchema& field, Bits bits, char* out) {
  using Limits = std::numeric_limits<Real>;
  const auto value = std::bit_cast<Real>(bits);
  if (std::isnan(value)) {
    if (LosesWeightBits<Real>(field, bits)) return nullptr;
    return Copy(std::signbit(value) ? "-nan" : "nan", out);
  }
  const auto format = [&](int digits) {
    return std::to_chars(out, out + kNumberRoom, value, std::chars_format::general, digits).ptr;
  };
  // libprotobuf takes the underflow that strtof reports as a failure to read the number back.
  if (sizeof value == sizeof(float) && std::fpclassify(value) == FP_SUBNORMAL) {
    return format(Limits::max_digits10);
  }
  char* const end = format(Limits::digits10);
  Real read_back = 0;
  std::from_chars(out, end, read_back);
  return read_back == value ? end : format(Limits::max_digits10);
}

char* FormatEnum(const wire::EnumSchema& type, int32_t number, char* out) {
  if (const wire::EnumValue* const value = type.Find(number)) return Copy(value->name, out);
  return type.closed ? nullptr : std::to_chars(out, out + kNumberRoom, number).ptr;
}

struct Spelling {
  std::array<char, 4> text;
  uint32_t size;
};

constexpr std::array<Spelling, 256> kSpellings = [] {
  constexpr std::string_view kShortEscaped = "\n\r\t\"'\\";
  constexpr std::string_view kLetters = "nrt\"'\\";
  const auto digit = [](int value) { return static_cast<char>('0' + (value & 7)); };
  std::array<Spelling, 256> table{};
  for (int c = 0; c < 256; ++c) {
    table[c] = c >= ' ' && c <= '~' ? Spelling{{static_cast<char>(c)}, 1}
                                    : Spelling{{'\\', digit(c >> 6), digit(c >> 3), digit(c)}, 4};
  }
  for (size_t i = 0; i < kLetters.size(); ++i) table[kShortEscaped[i]] = {{'\\', kLetters[i]}, 2};
  return table;
}();

inline char* EscapeByte(char byte, char* out) {
  const Spelling& spelling = kSpellings[static_cast<uint8_t>(byte)];
  std::memcpy(out, spelling.text.data(), spelling.text.size());
  return out + spelling.size;
}

}  // namespace

char* FormatNumber(const wire::FieldSchema& field, uint64_t value, char* out) {
  switch (field.kind) {
    case FieldKind::kBool:
      return value != 0 ? Copy("true", out) : Copy("false", out);
    case FieldKind::kEnum:
      return FormatEnum(*field.enumeration, static_cast<int32_t>(value), out);
    case FieldKind::kFloat:
      return FormatReal<float>(field, static_cast<uint32_t>(value), out);
    case FieldKind::kDouble:
      return FormatReal<double>(field, value, out);
    case FieldKind::kUint64:
      return std::to_chars(out, out + kNumberRoom, value).ptr;
    default:
      return std::to_chars(out, out + kNumberRoom, static_cast<int64_t>(value)).ptr;
  }
}

char* EscapeBytes(std::string_view bytes, char* out) {
  const char* at = bytes.data();
  const char* const end = at + bytes.size();
  for (; end - at >= kBlockSize; at += kBlockSize) {
    const ByteBlock block = LoadBlock(at);
    if (FirstFlag(~InRange(block, ' ', '~') | (block == '"') | (block == '\'') | (block == '\\')) ==
        kBlockSize) {
      std::memcpy(out, &block, kBlockSize);
      out += kBlockSize;
    } else {
#pragma GCC unroll 16
      for (ptrdiff_t i = 0; i < kBlockSize; ++i) out = EscapeByte(at[i], out);
    }
  }
  for (; at != end; ++at) out = EscapeByte(*at, out);
  return out;
}

}  // namespace graphport::text
