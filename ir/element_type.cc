#include "graphport/ir/element_type.h"

#include <array>
#include <cstddef>

namespace graphport {
namespace {

enum class Category : uint8_t { kOther, kFloat, kSigned, kUnsigned };
using enum Category;

struct Traits {
  std::string_view name;
  int bits;
  Category category;
};

constexpr auto kTraits = std::to_array<Traits>({
    {"undefined", 0, kOther},      {"float32", 32, kFloat},       {"uint8", 8, kUnsigned},
    {"int8", 8, kSigned},          {"uint16", 16, kUnsigned},     {"int16", 16, kSigned},
    {"int32", 32, kSigned},        {"int64", 64, kSigned},        {"string", 0, kOther},
    {"bool", 8, kOther},           {"float16", 16, kFloat},       {"float64", 64, kFloat},
    {"uint32", 32, kUnsigned},     {"uint64", 64, kUnsigned},     {"complex64", 64, kOther},
    {"complex128", 128, kOther},   {"bfloat16", 16, kFloat},      {"float8e4m3fn", 8, kFloat},
    {"float8e4m3fnuz", 8, kFloat}, {"float8e5m2", 8, kFloat},     {"float8e5m2fnuz", 8, kFloat},
    {"uint4", 4, kUnsigned},       {"int4", 4, kSigned},          {"float4e2m1", 4, kFloat},
    {"float8e8m0", 8, kFloat},     {"uint2", 2, kUnsigned},       {"int2", 2, kSigned},
    {"dual_sub_int8", 8, kOther},  {"dual_sub_uint8", 8, kOther}, {"qint8", 8, kOther},
    {"qint16", 16, kOther},        {"qint32", 32, kOther},        {"quint8", 8, kOther},
    {"quint16", 16, kOther},       {"resource", 0, kOther},       {"string_ref", 0, kOther},
    {"dual", 0, kOther},           {"variant", 0, kOther},        {"uint1", 1, kUnsigned},
    {"complex32", 32, kOther},     {"hifloat8", 8, kFloat},       {"float6e3m2", 6, kFloat},
    {"float6e2m3", 6, kFloat},     {"float4e1m2", 4, kFloat},     {"hifloat4", 4, kFloat},
});
static_assert(kTraits.size() == static_cast<size_t>(ElementType::kHiFloat4) + 1);

const Traits& TraitsOf(ElementType type) { return kTraits[static_cast<size_t>(type)]; }

}  // namespace

std::string_view NameOf(ElementType type) { return TraitsOf(type).name; }
int BitWidth(ElementType type) { return TraitsOf(type).bits; }
bool IsFloat(ElementType type) { return TraitsOf(type).category == kFloat; }
bool IsSignedInteger(ElementType type) { return TraitsOf(type).category == kSigned; }
bool IsUnsignedInteger(ElementType type) { return TraitsOf(type).category == kUnsigned; }

}  // namespace graphport
