#include "graphport/ir/edit/descriptor_fields.h"

#include <algorithm>
#include <string>

namespace graphport {
namespace {

// `has_out_attr` and `device_type`, which export adds only to a type that has no spelling.
constexpr std::string_view kNewDescriptor = "\x48\x01\x72\x03NPU";

uint64_t TakeVarint(std::string_view& bytes) {
  uint64_t value = 0;
  for (int shift = 0; shift < 64 && !bytes.empty(); shift += 7) {
    const auto byte = static_cast<uint8_t>(bytes.front());
    bytes.remove_prefix(1);
    value |= uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) break;
  }
  return value;
}

void AppendVarint(uint64_t value, std::string& bytes) {
  for (; value >= 0x80; value >>= 7) bytes += static_cast<char>(value | 0x80);
  bytes += static_cast<char>(value);
}

struct StoredField {
  uint64_t number = 0;
  std::optional<uint64_t> varint;
  std::string_view whole;
};

StoredField TakeField(std::string_view& bytes) {
  enum : uint8_t { kVarint = 0, kFixed64 = 1, kBytes = 2 };
  const std::string_view start = bytes;
  const uint64_t tag = TakeVarint(bytes);
  StoredField field{.number = tag >> 3};
  if (const uint64_t kind = tag & 7; kind == kVarint) {
    field.varint = TakeVarint(bytes);
  } else {
    const uint64_t fixed_size = kind == kFixed64 ? 8 : 4;
    const uint64_t size = kind == kBytes ? TakeVarint(bytes) : fixed_size;
    bytes.remove_prefix(std::min(size, bytes.size()));
  }
  field.whole = start.substr(0, start.size() - bytes.size());
  return field;
}

}  // namespace

int64_t FieldOf(const Type& type, DescriptorField field) {
  if (const auto flag = type.attributes.Get<bool>(field.name)) return *flag ? 1 : 0;
  if (const auto number = type.attributes.Get<int64_t>(field.name)) return *number;
  uint64_t value = 0;
  for (std::string_view bytes = type.spelling.For(Family::kGe); !bytes.empty();) {
    const StoredField stored = TakeField(bytes);
    if (stored.number == field.number) value = stored.varint.value_or(value);
  }
  return static_cast<int64_t>(value);
}

const Type* WithField(Pool& pool, const Type& type, DescriptorField field, int64_t value) {
  std::string before;
  std::string after;
  std::string_view bytes =
      type.spelling.family == Family::kGe ? type.spelling.bytes : kNewDescriptor;
  while (!bytes.empty()) {
    const StoredField stored = TakeField(bytes);
    if (stored.number < field.number) before += stored.whole;
    if (stored.number > field.number) after += stored.whole;
  }
  if (value != 0) {
    AppendVarint(field.number << 3, before);
    AppendVarint(static_cast<uint64_t>(value), before);
  }
  Type changed = type;
  changed.attributes = pool.Without(type.attributes, field.name);
  changed.spelling = {pool.Copy(before + after), Family::kGe};
  return pool.Intern(changed);
}

std::optional<int64_t> ReusedInputOf(const Type& type) {
  if (FieldOf(type, kReuseInput) == 0) return std::nullopt;
  return FieldOf(type, kReuseInputIndex);
}

}  // namespace graphport
