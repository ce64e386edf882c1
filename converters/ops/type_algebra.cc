#include "graphport/converters/ops/type_algebra.h"

#include <algorithm>
#include <vector>

#include "graphport/converters/ops/refusal.h"
#include "graphport/ir/text_form.h"

namespace graphport::ops {
namespace {

bool HaveSameRank(const Type& a, const Type& b) {
  return a.shape && b.shape && a.shape->size() == b.shape->size();
}

const Type* Rebuild(const Type& like, const Type* contained,
                    const std::optional<std::vector<Dim>>& dims, Pool& pool) {
  return pool.Intern({.kind = like.kind,
                      .element = like.element,
                      .shape = dims ? std::optional<Shape>(*dims) : std::nullopt,
                      .contained = contained});
}

std::optional<std::vector<Dim>> DimsOf(const Type& type) {
  if (!type.shape) return std::nullopt;
  return std::vector<Dim>(type.shape->begin(), type.shape->end());
}

}  // namespace

const Type* Widen(const Type* a, const Type* b, Pool& pool) {
  if (a == b) return a;
  if (a == nullptr || b == nullptr || a->kind != b->kind || a->element != b->element) {
    Refuse("a value is ", ToText(a), " on one path and ", ToText(b), " on another");
  }
  std::optional<std::vector<Dim>> dims = HaveSameRank(*a, *b) ? DimsOf(*a) : std::nullopt;
  for (size_t i = 0; dims && i < dims->size(); ++i) {
    if ((*dims)[i] != (*b->shape)[i]) (*dims)[i] = {};
  }
  return Rebuild(*a, Widen(a->contained, b->contained, pool), dims, pool);
}

const Type* Refine(const Type* trusted, const Type* other, Pool& pool) {
  if (trusted == nullptr) return other;
  if (other == nullptr || trusted == other || trusted->kind != other->kind ||
      ElementCount(*trusted))
    return trusted;
  std::optional<std::vector<Dim>> dims = DimsOf(trusted->shape ? *trusted : *other);
  for (size_t i = 0; HaveSameRank(*trusted, *other) && i < dims->size(); ++i) {
    Dim& dim = (*dims)[i];
    if (!dim.known() && ((*other->shape)[i].known() || dim.name.empty())) dim = (*other->shape)[i];
  }
  return Rebuild(*trusted, Refine(trusted->contained, other->contained, pool), dims, pool);
}

bool ShapesAgree(const Type& a, const Type& b) {
  return !a.shape || !b.shape ||
         std::ranges::equal(*a.shape, *b.shape, [](const Dim& x, const Dim& y) {
           return !x.known() || !y.known() || x.size == y.size;
         });
}

const Type* WithoutSizes(const Type* type, Pool& pool) {
  if (type == nullptr) return nullptr;
  std::optional<std::vector<Dim>> dims = DimsOf(*type);
  if (dims) std::ranges::fill(*dims, Dim());
  return Rebuild(*type, WithoutSizes(type->contained, pool), dims, pool);
}

const Type* Canonical(const Type* type, Pool& pool) {
  const bool says_nothing = type == nullptr || type->kind == TypeKind::kOpaque ||
                            (type->is_tensor() && type->element == ElementType::kUndefined);
  return says_nothing ? nullptr
                      : Rebuild(*type, Canonical(type->contained, pool), DimsOf(*type), pool);
}

}  // namespace graphport::ops
