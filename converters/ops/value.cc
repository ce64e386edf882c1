#include "graphport/converters/ops/value.h"

#include <algorithm>

#include "graphport/converters/ops/value_state.h"

namespace graphport::ops {
namespace {

template <typename T>
T Known(std::optional<T> values, const Value& value, std::string_view what) {
  Require(values.has_value(), "its ", what,
          value.is_absent() ? " is a constant that the file leaves out" : " must be a constant");
  return *std::move(values);
}

template <typename T>
T Single(const List<T>& values, std::string_view what) {
  Require(values.size() == 1, "its ", what, " must have one element");
  return values[0];
}

}  // namespace

ValueState& Value::state() const {
  Require(state_ != nullptr, "an input that it needs is missing");
  return *state_;
}

const Type* Value::type() const {
  Require(state().type != nullptr, "the type of an input is not known");
  return state_->type;
}

ElementType Value::element() const {
  Require(type()->is_tensor(), "an input is not a tensor");
  return type()->element;
}

bool Value::has_rank() const { return type()->shape.has_value(); }

Shape Value::shape() const {
  const std::optional<Shape> shape = type()->shape;
  if (!shape) Refuse("the rank of an input is not known (see --input-shape)");
  return *shape;
}

int64_t Value::Axis(int64_t axis) const {
  Require(axis >= -rank() && axis < rank(), "an axis is out of range");
  return axis < 0 ? axis + rank() : axis;
}

int64_t Value::size(int64_t axis) const {
  Require(dim(axis).known(), "a size that it depends on is not known (see --input-shape)");
  return dim(axis).size;
}

bool Value::is_static() const { return ElementCount(*type()).has_value(); }

Ints Value::sizes() const {
  Ints sizes;
  for (int64_t axis = 0; axis < rank(); ++axis) sizes.push_back(size(axis));
  return sizes;
}

Value Value::As(std::string_view layout) const {
  Value labelled = *this;
  labelled.layout_ = layout;
  return labelled;
}

const Tensor* Value::constant() const {
  if (state().constant == nullptr || is_absent()) return nullptr;
  state_->was_read = true;
  return state_->constant;
}

bool Value::is_absent() const {
  return state().constant != nullptr && state_->constant->payload.absent();
}

std::optional<Ints> Value::KnownInts() const {
  if (const Tensor* const tensor = constant()) return ReadInts(*tensor);
  const std::optional<Shape> elements = state_->elements;
  if (!elements || !std::ranges::all_of(*elements, IsKnownElement)) return std::nullopt;
  Ints values;
  for (const Dim& element : *elements) values.push_back(element.size);
  return values;
}

std::optional<Numbers> Value::KnownNumbers() const {
  if (const Tensor* const tensor = constant()) return ReadNumbers(*tensor);
  const std::optional<Ints> values = KnownInts();
  return values ? std::optional(Numbers(values->begin(), values->end())) : std::nullopt;
}

Ints Value::ints(std::string_view what) const { return Known(KnownInts(), *this, what); }
Numbers Value::numbers(std::string_view what) const { return Known(KnownNumbers(), *this, what); }
int64_t Value::single_int(std::string_view what) const { return Single(ints(what), what); }

}  // namespace graphport::ops
