#include "graphport/converters/ops/ge_conformance.h"

#include <algorithm>
#include <string>

#include "graphport/converters/ge/data_types.h"
#include "graphport/converters/ops/refusal.h"

namespace graphport::ops {
namespace {

using Arity = GeSignature::Arity;
using Ports = std::vector<GeSignature::Port>;

// The first repeated port takes all the slots that the others leave.
std::vector<std::pair<std::string, Arity>> SlotsOf(const Ports& ports, size_t count,
                                                   std::string_view type) {
  std::vector<std::pair<std::string, Arity>> slots;
  size_t spare = count - std::min(count, FixedCount(ports));
  for (const auto& [name, arity] : ports) {
    if (arity != Arity::kRepeated) slots.emplace_back(name, arity);
    for (size_t i = 0; arity == Arity::kRepeated && spare > 0; --spare)
      slots.emplace_back(absl::StrCat(name, i++), arity);
  }
  Require(slots.size() == count, "GE's ", type, " does not have ", count, " such ports");
  return slots;
}

void AddNameMap(std::string_view prefix, const std::vector<std::pair<std::string, Arity>>& slots,
                Pool& pool, std::vector<const Attribute*>& attributes) {
  if (slots.empty()) return;
  std::vector<int64_t> order(slots.size());
  for (size_t i = 0; i < order.size(); ++i) order[i] = static_cast<int64_t>(i);
  std::ranges::sort(order, {}, [&](int64_t i) { return std::string_view(slots[i].first); });
  std::vector<std::string_view> names;
  names.reserve(order.size());
  for (const int64_t i : order) names.emplace_back(slots[i].first);
  attributes.push_back(pool.NewAttribute(absl::StrCat(prefix, "_key"), StringSpan(names)));
  attributes.push_back(pool.NewAttribute(absl::StrCat(prefix, "_value"), IntSpan(order)));
}

}  // namespace

size_t FixedCount(const Ports& ports) {
  return ports.size() - std::ranges::count(ports, Arity::kRepeated, &GeSignature::Port::arity);
}

Attributes PortMapsOf(const GeSignature& signature, size_t input_count, size_t output_count,
                      Pool& pool) {
  const auto inputs = SlotsOf(signature.inputs, input_count, signature.type);
  std::vector<const Attribute*> attributes;
  AddNameMap("_input_name", inputs, pool, attributes);
  std::vector<std::string_view> optional;
  for (const auto& [name, arity] : inputs) {
    if (arity == Arity::kOptional) optional.emplace_back(name);
  }
  if (!optional.empty())
    attributes.push_back(pool.NewAttribute("_opt_input", StringSpan(optional)));
  AddNameMap("_output_name", SlotsOf(signature.outputs, output_count, signature.type), pool,
             attributes);
  return pool.NewAttributes(attributes);
}

std::optional<AttributeValue> InKind(const Attribute& given, std::string_view kind) {
  const auto number = given.As<int64_t>();
  const auto element = given.As<ElementType>();
  const ge_io::DataType* const dtype = element ? ge_io::FindDataType(*element) : nullptr;
  if (element && dtype == nullptr) Refuse("GE has no type ", NameOf(*element));
  if (kind == "int" && dtype != nullptr) return int64_t{dtype->runtime};
  if (kind == "bool" && number) return *number != 0;
  if (kind == "float" && number) return static_cast<float>(*number);
  const bool matches =
      (kind == "int" && number) || (kind == "bool" && given.As<bool>()) ||
      (kind == "type" && element) || (kind == "float" && given.As<float>()) ||
      (kind == "string" && given.As<std::string_view>()) ||
      (kind == "ints" && given.As<IntSpan>()) || (kind == "floats" && given.As<FloatSpan>()) ||
      (kind == "strings" && given.As<StringSpan>()) || (kind == "rows" && given.As<IntRows>()) ||
      (kind == "bools" && given.As<BoolSpan>()) ||
      (kind == "types" && given.As<ElementTypeSpan>()) ||
      (kind == "tensor" && given.As<const Tensor*>());
  return matches ? std::optional(given.value) : std::nullopt;
}

}  // namespace graphport::ops
