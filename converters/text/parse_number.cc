#include "graphport/converters/text/parse_number.h"

#include <bit>
#include <charconv>
#include <cmath>
#include <limits>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/charconv.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "google/protobuf/io/strtod.h"

namespace graphport::text {
namespace {

using wire::FieldKind;

template <typename Integer>
constexpr uint64_t kMax = std::numeric_limits<Integer>::max();

struct NumberToken {
  std::string_view digits;  // Without "0x" or "f".
  const char* end = nullptr;
  int base = 10;
  bool is_integer = true;
};

bool AtNumber(const Scanner& scanner) {
  return IsDigit(scanner.Peek()) ||
         (scanner.Peek() == '.' && IsDigit(scanner.CharAt(scanner.position() + 1)));
}

// Finds the extent of the unsigned number at the scanner, without moving it.
bool ScanNumber(Scanner& scanner, NumberToken& token) {
  const char* const start = scanner.position();
  const char* at = start;
  const auto skip_one = [&](char first, char second) {
    const bool found = scanner.CharAt(at) == first || scanner.CharAt(at) == second;
    if (found) ++at;
    return found;
  };
  const auto skip_all = [&](auto is_wanted) {
    const char* const from = at;
    while (is_wanted(scanner.CharAt(at))) ++at;
    return at != from;
  };
  const auto is_digit = [](char c) { return IsDigit(c); };
  bool is_whole = true;
  const bool has_leading_zero = skip_one('0', '0');
  if (has_leading_zero && skip_one('x', 'X')) {
    token.base = 16;
    is_whole = skip_all(absl::ascii_isxdigit);
    token.digits = {start + 2, at};
  } else if (has_leading_zero && IsDigit(scanner.CharAt(at))) {
    token.base = 8;
    skip_all([](char c) { return c >= '0' && c <= '7'; });
    is_whole = !IsDigit(scanner.CharAt(at));
    token.digits = {start, at};
  } else {
    skip_all(is_digit);
    const char* const integer_end = at;
    if (skip_one('.', '.')) skip_all(is_digit);
    if (skip_one('e', 'E')) {
      skip_one('+', '-');
      is_whole = skip_all(is_digit);
    }
    token.digits = {start, at};
    skip_one('f', 'F');
    token.is_integer = at == integer_end;
  }
  token.end = at;
  const bool runs_on = IsLetter(scanner.CharAt(at)) || scanner.CharAt(at) == '.';
  return (is_whole && !runs_on) || scanner.FailExpecting("a well-formed number");
}

bool ParseMagnitude(Scanner& scanner, uint64_t most, uint64_t& value) {
  // Nearly every integer is decimal, too short to overflow, and ends its line.
  constexpr ptrdiff_t kSafeDigits = 18;
  const char* const start = scanner.position();
  const char* at = start;
  for (value = 0; IsDigit(scanner.CharAt(at)); ++at) value = (value * 10) + (*at - '0');
  const ptrdiff_t size = at - start;
  if (size == 0) return scanner.FailExpecting("an integer");
  if (size <= kSafeDigits && (size == 1 || *start != '0') && scanner.CharAt(at) <= ' ' &&
      value <= most) [[likely]] {
    scanner.MoveTo(at);
    return true;
  }
  NumberToken token;
  if (!ScanNumber(scanner, token)) return false;
  if (!token.is_integer) return scanner.FailExpecting("an integer");
  if (std::from_chars(token.digits.data(), token.end, value, token.base).ec != std::errc() ||
      value > most) {
    return scanner.Fail(start, absl::StrCat(Quoted({start, token.end}), " is out of range"));
  }
  scanner.MoveTo(token.end);
  return true;
}

bool ParseSigned(Scanner& scanner, uint64_t most, uint64_t& value) {
  const bool negative = scanner.TryConsume('-');
  if (!ParseMagnitude(scanner, negative ? most + 1 : most, value)) return false;
  if (negative) value = 0 - value;
  return true;
}

std::optional<double> NamedReal(std::string_view name) {
  if (absl::EqualsIgnoreCase(name, "nan")) return std::numeric_limits<double>::quiet_NaN();
  if (absl::EqualsIgnoreCase(name, "inf") || absl::EqualsIgnoreCase(name, "infinity")) {
    return std::numeric_limits<double>::infinity();
  }
  return std::nullopt;
}

bool ParseReal(Scanner& scanner, double& value) {
  const bool negative = scanner.TryConsume('-');
  if (AtNumber(scanner)) {
    NumberToken token;
    if (!ScanNumber(scanner, token)) return false;
    if (token.base != 10) return scanner.FailExpecting("a decimal number");
    const char* const first = token.digits.data();
    const char* const last = first + token.digits.size();
    if (std::from_chars(first, last, value).ec != std::errc()) {
      // Out of range. Abseil, unlike the faster standard function, tells at which end.
      absl::from_chars(first, last, value);
      if (value > 1) value = std::numeric_limits<double>::infinity();
    }
    scanner.MoveTo(token.end);
  } else {
    const std::string_view name = scanner.PeekIdentifier();
    const std::optional<double> named = NamedReal(name);
    if (!named) return scanner.FailExpecting("a number");
    value = *named;
    scanner.MovePast(name);
  }
  if (negative) value = -value;
  return true;
}

bool ParseBool(Scanner& scanner, uint64_t& value) {
  if (IsDigit(scanner.Peek())) return ParseMagnitude(scanner, 1, value);
  const std::string_view name = scanner.PeekIdentifier();
  value = name == "true" || name == "True" || name == "t" ? 1 : 0;
  if (value == 0 && name != "false" && name != "False" && name != "f") {
    return scanner.FailExpecting("true or false");
  }
  scanner.MovePast(name);
  return true;
}

bool ParseEnum(Scanner& scanner, const wire::EnumSchema& type, uint64_t& value) {
  const char* const start = scanner.position();
  const std::string_view name = scanner.PeekIdentifier();
  if (const wire::EnumValue* const named = type.by_name.Find(name)) {
    value = named->number;
    scanner.MovePast(name);
    return true;
  }
  if (!name.empty()) return scanner.Fail(start, absl::StrCat("unknown value ", Quoted(name)));
  if (!ParseSigned(scanner, kMax<int32_t>, value)) return false;
  const auto number = static_cast<int32_t>(value);
  return !type.closed || type.Find(number) != nullptr ||
         scanner.Fail(start, absl::StrCat("unknown value ", number));
}

}  // namespace

bool ParseNumber(Scanner& scanner, const wire::FieldSchema& field, uint64_t& value) {
  switch (field.kind) {
    case FieldKind::kInt32:
      return ParseSigned(scanner, kMax<int32_t>, value);
    case FieldKind::kInt64:
      return ParseSigned(scanner, kMax<int64_t>, value);
    case FieldKind::kUint32:
      return ParseMagnitude(scanner, kMax<uint32_t>, value);
    case FieldKind::kUint64:
      return ParseMagnitude(scanner, kMax<uint64_t>, value);
    case FieldKind::kBool:
      return ParseBool(scanner, value);
    case FieldKind::kEnum:
      return ParseEnum(scanner, *field.enumeration, value);
    default:
      break;
  }
  double real = 0;
  if (!ParseReal(scanner, real)) return false;
  // TextFormat rounds a float twice, first to a double, and the result can differ.
  value = field.kind == FieldKind::kDouble
              ? std::bit_cast<uint64_t>(real)
              : std::bit_cast<uint32_t>(google::protobuf::io::SafeDoubleToFloat(real));
  return true;
}

bool SkipNumber(Scanner& scanner) {
  const bool negative = scanner.TryConsume('-');
  if (AtNumber(scanner)) {
    NumberToken token;
    if (!ScanNumber(scanner, token)) return false;
    scanner.MoveTo(token.end);
    return true;
  }
  const std::string_view name = scanner.PeekIdentifier();
  if (name.empty() || (negative && !NamedReal(name))) return scanner.FailExpecting("a value");
  scanner.MovePast(name);
  return true;
}

}  // namespace graphport::text
