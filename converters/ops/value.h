// A value of the translated graph, as rules see it.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "graphport/converters/ops/refusal.h"
#include "graphport/ir/tensor.h"
#include "graphport/ir/type.h"

namespace graphport::ops {

struct ValueState;

// A cheap handle. The default one is an omitted optional input. Accessors refuse the node when
// what they ask for is not known.
class Value {
 public:
  Value() = default;
  explicit Value(ValueState* state) : state_(state) {}

  explicit operator bool() const { return state_ != nullptr; }
  ValueState& state() const;

  // The logical type: no layout, no descriptor attributes.
  const Type* type() const;
  ElementType element() const;
  bool has_rank() const;
  int64_t rank() const { return std::ssize(shape()); }
  Shape shape() const;
  // From 0 to rank - 1, for an axis that may count from the end.
  int64_t Axis(int64_t axis) const;
  Dim dim(int64_t axis) const { return shape()[Axis(axis)]; }
  int64_t size(int64_t axis) const;
  bool is_static() const;
  Ints sizes() const;

  // The GE layout under which the node reads it, such as "NHWC"; "ND" if it has none.
  std::string_view layout() const { return layout_.empty() ? "ND" : layout_; }
  // The same value, to be described with this layout where a GE node reads it.
  Value As(std::string_view layout) const;

  // Null unless it is a constant whose payload is present. Reading a payload costs what it holds.
  const Tensor* constant() const;
  // Whether it is a weight or constant that the dump left out.
  bool is_absent() const;
  // The elements of a constant, or of a short integer list that follows from static shapes.
  std::optional<Ints> KnownInts() const;
  std::optional<Numbers> KnownNumbers() const;
  // `what` names the value in a refusal: "axes".
  Ints ints(std::string_view what) const;
  Numbers numbers(std::string_view what) const;
  int64_t single_int(std::string_view what) const;

 private:
  ValueState* state_ = nullptr;
  std::string_view layout_;
};

using Values = List<Value>;
using Types = List<const Type*>;

}  // namespace graphport::ops
