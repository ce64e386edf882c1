#include "graphport/ir/tensor.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include "absl/strings/str_cat.h"
#include "graphport/ir/text_form.h"

namespace graphport {
namespace {

using enum ElementType;

size_t CountVarints(std::string_view bytes) {
  return std::ranges::count_if(bytes, [](char byte) { return static_cast<uint8_t>(byte) < 0x80; });
}

// How many dense bytes one varint stands for.
size_t BytesPerVarint(ElementType element) { return std::max(1, BitWidth(element) / 8); }

// The 16-bit float formats, told apart by the width of their fraction.
int FractionBits(ElementType element) { return element == kFloat16 ? 10 : 7; }

double DecodeFloat16(uint16_t bits, int fraction_bits) {
  const int top_exponent = (1 << (15 - fraction_bits)) - 1;
  const int exponent = (bits >> fraction_bits) & top_exponent;
  const int fraction = bits & ((1 << fraction_bits) - 1);
  double magnitude = fraction == 0 ? INFINITY : NAN;
  if (exponent != top_exponent) {
    const int significand = fraction + (exponent != 0 ? 1 << fraction_bits : 0);
    magnitude = std::ldexp(significand, std::max(exponent, 1) - (top_exponent / 2) - fraction_bits);
  }
  return (bits & 0x8000) != 0 ? -magnitude : magnitude;
}

uint16_t EncodeFloat16(double value, int fraction_bits) {
  const int top_exponent = (1 << (15 - fraction_bits)) - 1;
  const int infinity = top_exponent << fraction_bits;
  const int sign = std::signbit(value) ? 0x8000 : 0;
  if (std::isnan(value)) return sign | infinity | (1 << (fraction_bits - 1));
  if (std::isinf(value)) return sign | infinity;
  const int bias = top_exponent / 2;
  const int exponent = value == 0 ? 1 - bias : std::max(std::ilogb(value), 1 - bias);
  const double significand = std::nearbyint(std::ldexp(std::abs(value), fraction_bits - exponent));
  // The significand's leading bit, or its carry, adds itself to the exponent field.
  const int bits = ((exponent + bias - 1) << fraction_bits) + static_cast<int>(significand);
  return sign | std::min(bits, infinity);
}

// The bits of each element, for widths that divide or are multiples of a byte.
std::vector<uint64_t> ReadBits(const Tensor& tensor) {
  Arena scratch;
  const std::string_view dense = DenseBytes(tensor, scratch);
  const size_t width = BitWidth(tensor.type->element);
  std::vector<uint64_t> elements(ElementCount(*tensor.type).value_or(0));
  for (size_t i = 0; i < elements.size(); ++i) {
    std::memcpy(&elements[i], dense.data() + (i * width / 8), (width + 7) / 8);
    if (width < 8) elements[i] = (elements[i] >> (i * width % 8)) & ((1U << width) - 1);
  }
  return elements;
}

bool IsReadable(const Tensor& tensor) {
  return !tensor.payload.absent() && ElementCount(*tensor.type) && CheckPayload(tensor).ok();
}

std::optional<uint64_t> ToBits(int64_t value, ElementType element);

std::optional<uint64_t> ToBits(double value, ElementType element) {
  if (element == kFloat64) return std::bit_cast<uint64_t>(value);
  if (element == kFloat32) return std::bit_cast<uint32_t>(static_cast<float>(value));
  if (element == kFloat16 || element == kBfloat16) {
    return EncodeFloat16(value, FractionBits(element));
  }
  if (IsFloat(element) || value != std::trunc(value) || value < -0x1p63 || value >= 0x1p63) {
    return std::nullopt;
  }
  return ToBits(static_cast<int64_t>(value), element);
}

std::optional<uint64_t> ToBits(int64_t value, ElementType element) {
  if (IsFloat(element)) return ToBits(static_cast<double>(value), element);
  if (element == kBool) return value != 0 ? 1 : 0;
  const int width = BitWidth(element);
  if (!IsInteger(element) || width < 8) return std::nullopt;
  const bool fits = IsSignedInteger(element)
                        ? value >> (width - 1) == 0 || value >> (width - 1) == -1
                        : value >= 0 && (width == 64 || value >> width == 0);
  return fits ? std::optional<uint64_t>(value) : std::nullopt;
}

template <typename Number>
std::optional<std::string_view> Encode(absl::Span<const Number> values, ElementType element,
                                       Arena& arena) {
  const size_t size = BitWidth(element) / 8;
  const absl::Span<char> dense = arena.NewArray<char>(values.size() * size);
  for (size_t i = 0; i < values.size(); ++i) {
    const std::optional<uint64_t> bits = ToBits(values[i], element);
    if (!bits) return std::nullopt;
    std::memcpy(&dense[i * size], &*bits, size);
  }
  return std::string_view(dense.data(), dense.size());
}

}  // namespace

absl::Status CheckPayload(const Tensor& tensor) {
  const Payload& payload = tensor.payload;
  const Type& type = *tensor.type;
  const bool is_strings = payload.form == Payload::Form::kStrings;
  if (payload.absent() || (!is_strings && BitWidth(type.element) == 0)) return absl::OkStatus();
  const std::optional<int64_t> needed = is_strings ? ElementCount(type) : ByteSize(type);
  size_t held = is_strings ? payload.strings.size() : payload.bytes.size();
  if (payload.form == Payload::Form::kVarints) {
    held = CountVarints(payload.bytes) * BytesPerVarint(type.element);
  }
  if (needed == static_cast<int64_t>(held)) return absl::OkStatus();
  const std::string_view unit = is_strings ? " strings" : " bytes";
  return absl::InvalidArgumentError(needed ? absl::StrCat("a tensor of type ", ToText(&type),
                                                          " needs ", *needed, unit,
                                                          ", but its payload has ", held)
                                           : absl::StrCat("a tensor with a payload of ", held, unit,
                                                          " cannot have the type ", ToText(&type)));
}

std::string_view DenseBytes(const Tensor& tensor, Arena& arena) {
  const std::string_view stored = tensor.payload.bytes;
  if (tensor.payload.form != Payload::Form::kVarints) return stored;
  const size_t size = BytesPerVarint(tensor.type->element);
  const absl::Span<char> dense = arena.NewArray<char>(CountVarints(stored) * size);
  char* out = dense.data();
  uint64_t value = 0;
  int shift = 0;
  for (const char byte : stored) {
    value |= static_cast<uint64_t>(byte & 0x7f) << (shift & 63);
    shift += 7;
    if ((byte & 0x80) != 0) continue;
    if (tensor.type->element == kBool) value = value != 0 ? 1 : 0;
    std::memcpy(out, &value, size);
    out += size;
    value = 0;
    shift = 0;
  }
  return {dense.data(), dense.size()};
}

std::optional<std::vector<int64_t>> ReadInts(const Tensor& tensor) {
  const ElementType element = tensor.type->element;
  if ((!IsInteger(element) && element != kBool) || !IsReadable(tensor)) return std::nullopt;
  const int unused_bits = IsSignedInteger(element) ? 64 - BitWidth(element) : 0;
  std::vector<int64_t> values;
  for (const uint64_t bits : ReadBits(tensor)) {
    values.push_back(static_cast<int64_t>(bits << unused_bits) >> unused_bits);
  }
  return values;
}

std::optional<std::vector<double>> ReadNumbers(const Tensor& tensor) {
  const ElementType element = tensor.type->element;
  std::vector<double> values;
  if (const std::optional<std::vector<int64_t>> ints = ReadInts(tensor)) {
    for (const int64_t value : *ints) {
      values.push_back(element == kUint64 ? static_cast<double>(static_cast<uint64_t>(value))
                                          : static_cast<double>(value));
    }
    return values;
  }
  if (!IsFloat(element) || BitWidth(element) < 16 || !IsReadable(tensor)) return std::nullopt;
  for (const uint64_t bits : ReadBits(tensor)) {
    if (element == kFloat64) {
      values.push_back(std::bit_cast<double>(bits));
    } else if (element == kFloat32) {
      values.push_back(std::bit_cast<float>(static_cast<uint32_t>(bits)));
    } else {
      values.push_back(DecodeFloat16(bits, FractionBits(element)));
    }
  }
  return values;
}

std::optional<std::string_view> EncodeNumbers(IntSpan values, ElementType element, Arena& arena) {
  return Encode(values, element, arena);
}

std::optional<std::string_view> EncodeNumbers(absl::Span<const double> values, ElementType element,
                                              Arena& arena) {
  return Encode(values, element, arena);
}

}  // namespace graphport
