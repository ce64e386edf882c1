#include "graphport/converters/ops/attribute_values.h"

#include <optional>

#include "absl/functional/overload.h"
#include "graphport/converters/ge/data_types.h"
#include "graphport/converters/ge/fields.h"
#include "graphport/converters/wire/reader.h"

namespace graphport::ops {
namespace {

std::optional<double> NumberOf(const Attribute& attribute) {
  if (const auto number = attribute.As<int64_t>()) return static_cast<double>(*number);
  if (const auto number = attribute.As<float>()) return *number;
  if (const auto flag = attribute.As<bool>()) return *flag ? 1 : 0;
  const auto element = attribute.As<ElementType>();
  const ge_io::DataType* const type = element ? ge_io::FindDataType(*element) : nullptr;
  return type != nullptr ? std::optional<double>(type->runtime) : std::nullopt;
}

bool HoldsNothing(const Attribute& attribute) {
  if (attribute.spelling.family != Family::kGe) return false;
  const std::string_view value =
      wire::FindField(attribute.spelling.bytes, ge_io::EntryField::kValue).bytes;
  return value.empty() || wire::FindField(value, ge_io::AttrField::kList).whole.size() == 2;
}

}  // namespace

bool IsEmptyOrZero(const Attribute& attribute) {
  const auto is_empty =
      absl::Overload{[&](OpaqueValue) { return HoldsNothing(attribute); },
                     [](std::string_view text) { return text.empty(); },
                     []<typename T>(absl::Span<const T> list) { return list.empty(); },
                     [&](const auto&) { return NumberOf(attribute) == 0; }};
  return std::visit(is_empty, attribute.value);
}

bool SameValue(const Attribute& a, const Attribute& b) {
  if (a.value.index() == b.value.index() && !a.As<OpaqueValue>()) return a.value == b.value;
  if (NumberOf(a) || NumberOf(b)) return NumberOf(a) == NumberOf(b);
  return IsEmptyOrZero(a) && IsEmptyOrZero(b);
}

}  // namespace graphport::ops
