#include "graphport/ir/pool.h"

#include <algorithm>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/container/inlined_vector.h"
#include "absl/functional/overload.h"
#include "absl/hash/hash.h"

namespace graphport {
namespace {

struct TypeHash {
  size_t operator()(const Type* type) const {
    size_t hash = absl::HashOf(type->kind, type->element, type->contained, type->layout,
                               type->attributes.size(), type->spelling.bytes);
    for (const Dim& dim : type->shape.value_or(Shape())) {
      hash = absl::HashOf(hash, dim.size, dim.name);
    }
    for (const Attribute* attribute : type->attributes) {
      if (const auto number = attribute->As<int64_t>()) hash = absl::HashOf(hash, *number);
      if (const auto text = attribute->As<std::string_view>()) hash = absl::HashOf(hash, *text);
      if (const auto numbers = attribute->As<IntSpan>()) hash = absl::HashOf(hash, *numbers);
    }
    return hash;
  }
};

struct TypeEqual {
  static auto Key(const Type& type) {
    return std::tie(type.kind, type.element, type.shape, type.contained, type.layout,
                    type.spelling.bytes, type.spelling.family);
  }
  static bool SameAttribute(const Attribute* a, const Attribute* b) {
    return a == b ||
           (a->name == b->name && a->value == b->value && a->spelling.bytes == b->spelling.bytes);
  }
  bool operator()(const Type* a, const Type* b) const {
    return Key(*a) == Key(*b) && std::ranges::equal(a->attributes, b->attributes, SameAttribute);
  }
};

bool IsBefore(const Attribute* a, const Attribute* b) { return a->name < b->name; }

bool HasRepeatedName(absl::Span<const Attribute* const> list) {
  if (std::ranges::adjacent_find(list, std::not_fn(IsBefore)) == list.end()) return false;
  absl::InlinedVector<std::string_view, 16> names;
  for (const Attribute* attribute : list) names.push_back(attribute->name);
  std::ranges::sort(names);
  return std::ranges::adjacent_find(names) != names.end();
}

}  // namespace

struct Pool::TypeTable : absl::flat_hash_set<const Type*, TypeHash, TypeEqual> {};

Pool::Pool() : types_(std::make_unique<TypeTable>()) {}
Pool::~Pool() = default;

const Type* Pool::Intern(const Type& type) {
  return *types_->lazy_emplace(&type, [&](const auto& construct) {
    Type* const copy = New(type);
    copy->spelled_exactly = false;
    copy->layout = Copy(type.layout);
    if (type.shape) {
      const absl::Span<Dim> dims = CopyArray(*type.shape);
      for (Dim& dim : dims) dim.name = Copy(dim.name);
      copy->shape = dims;
    }
    construct(copy);
  });
}

const Type* Pool::TensorType(ElementType element, std::optional<Shape> shape) {
  return Intern({.element = element, .shape = shape});
}

const Type* Pool::TensorType(ElementType element, IntSpan sizes) {
  absl::InlinedVector<Dim, 8> dims;
  for (const int64_t size : sizes) dims.push_back({.size = size});
  return TensorType(element, Shape(dims));
}

const Attribute* Pool::NewAttribute(std::string_view name, const AttributeValue& value) {
  const auto copy =
      absl::Overload{[](const auto& held) -> AttributeValue { return held; },
                     [&](const std::string_view& text) -> AttributeValue { return Copy(text); },
                     [&](const Blob& blob) -> AttributeValue { return Blob{Copy(blob.bytes)}; },
                     [&](const AttributeReference& to) -> AttributeValue {
                       return AttributeReference{Copy(to.name)};
                     },
                     [&]<typename T>(const absl::Span<const T>& list) -> AttributeValue {
                       const absl::Span<T> items = CopyArray(list);
                       for ([[maybe_unused]] T& item : items) {
                         if constexpr (std::is_same_v<T, std::string_view>) item = Copy(item);
                         if constexpr (std::is_same_v<T, IntSpan>) item = CopyArray(item);
                       }
                       return absl::Span<const T>(items);
                     }};
  return New(Attribute{.name = Copy(name), .value = std::visit(copy, value)});
}

Attributes Pool::With(Attributes list, const Attribute* attribute) {
  absl::InlinedVector<const Attribute*, 32> result(list.begin(), list.end());
  const auto namesake = std::ranges::find(result, attribute->name, &Attribute::name);
  if (namesake != result.end()) {
    *namesake = attribute;
  } else {
    const auto is_later = [&](const Attribute* other) { return IsBefore(attribute, other); };
    result.insert(std::ranges::find_if(result, is_later), attribute);
  }
  return Attributes(CopyArray(absl::MakeConstSpan(result)));
}

Attributes Pool::Without(Attributes list, std::string_view name) {
  if (!list.Has(name)) return list;
  std::vector<const Attribute*> result(list.begin(), list.end());
  std::erase(result, list.Find(name));
  return Attributes(CopyArray(result));
}

Attributes Pool::NewAttributes(absl::Span<const Attribute* const> list) {
  if (!HasRepeatedName(list)) return Attributes(CopyArray(list));
  absl::flat_hash_set<std::string_view> seen;
  std::vector<const Attribute*> kept;
  for (auto it = list.rbegin(); it != list.rend(); ++it) {
    if (seen.insert((*it)->name).second) kept.push_back(*it);
  }
  std::ranges::reverse(kept);
  return Attributes(CopyArray(kept));
}

}  // namespace graphport
