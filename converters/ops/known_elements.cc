#include "graphport/converters/ops/known_elements.h"

#include <algorithm>
#include <vector>

#include "graphport/converters/ops/value_state.h"

namespace graphport::ops {
namespace {

using Elements = std::vector<Dim>;

// Whether the element types can hold what the arithmetic below makes of two such numbers.
bool IsModest(const Dim& element) { return element.size > INT32_MIN && element.size < INT32_MAX; }

// One for each of `count` results, so a single element is repeated.
Elements ElementsOf(Value value, size_t count) {
  Elements elements(count, {kUnknownElement});
  const std::optional<int64_t> held = ElementCount(*value.type());
  if (held != 1 && held != count) return elements;
  const std::optional<Ints> ints = value.KnownInts();
  const std::optional<Shape> partial = value.state().elements;
  for (size_t i = 0; i < count; ++i) {
    if (ints) elements[i] = {(*ints)[i % *held]};
    if (!ints && partial) elements[i] = (*partial)[i % *held];
  }
  return elements;
}

std::optional<int64_t> Combine(std::string_view type, int64_t a, int64_t b) {
  if (type == "Div" && b != 0) return a / b;
  if (type == "Mod" && a >= 0 && b > 0) return a % b;
  if (type == "Max") return std::max(a, b);
  if (type == "Min") return std::min(a, b);
  if (type == "Equal") return a == b ? 1 : 0;
  if (type == "Less") return a < b ? 1 : 0;
  if (type == "Greater") return a > b ? 1 : 0;
  return std::nullopt;
}

std::optional<Elements> Fold(const OpCall& call, size_t count) {
  const std::string_view type = call.type;
  const auto input = [&](size_t index) { return ElementsOf(call.inputs[index], count); };
  if (type == "Identity" || type == "Reshape" || type == "Squeeze" || type == "Unsqueeze" ||
      type == "Expand")
    return input(0);
  Elements result(count, {kUnknownElement});
  const auto fill = [&](const Elements& a, const Elements& b, auto combine) {
    for (size_t i = 0; i < count; ++i) {
      if (IsModest(a[i]) && IsModest(b[i]))
        result[i].size = combine(i, a[i].size, b[i].size).value_or(kUnknownElement);
    }
    return result;
  };
  using Known = std::optional<int64_t>;
  if (type == "Neg")
    return fill(input(0), input(0), [](size_t, int64_t a, int64_t) { return Known(-a); });
  if (type == "Range") {
    return fill(input(0), input(2), [](size_t i, int64_t start, int64_t step) {
      return Known(start + (step * static_cast<int64_t>(i)));
    });
  }
  if (type == "ConstantOfShape") {
    const Tensor* const tensor = call.attributes.Get<const Tensor*>("value").value_or(nullptr);
    const auto ints = tensor != nullptr ? ReadInts(*tensor) : std::nullopt;
    return ints && ints->size() == 1 ? std::optional(Elements(count, {ints->front()}))
                                     : std::nullopt;
  }
  if (type == "Where") {
    const Elements conditions = input(0);
    for (size_t i = 0; i < count; ++i) {
      if (IsKnownElement(conditions[i])) result[i] = input(conditions[i].size != 0 ? 1 : 2)[i];
    }
    return result;
  }
  if (call.inputs.size() != 2 || !Combine(type, 1, 1) || !IsInteger(call.inputs[0].element()))
    return std::nullopt;
  return fill(input(0), input(1),
              [&](size_t, int64_t a, int64_t b) { return Combine(type, a, b); });
}

}  // namespace

bool IsEmptySequence(Value value) {
  return value.type()->kind == TypeKind::kSequence && value.state().elements;
}

void FoldElements(const OpCall& call, Inferred& result, Pool& pool) {
  using enum ElementType;
  constexpr int64_t kLongest = 64;
  if (call.type == "SequenceEmpty") result.elements = Shape();
  if (call.type == "SequenceInsert" && IsEmptySequence(call.inputs[0]))
    result.type = pool.Intern({.kind = TypeKind::kSequence, .contained = call.inputs[1].type()});
  const Type* const type = result.type;
  if (type == nullptr || !type->shape || type->shape->size() > 1) return;
  const int64_t count = ElementCount(*type).value_or(INT64_MAX);
  if (count > kLongest ||
      (type->element != kInt64 && type->element != kInt32 && type->element != kBool))
    return;
  if (const std::optional<Elements> elements = Fold(call, count))
    result.elements = pool.CopyArray(*elements);
}

}  // namespace graphport::ops
