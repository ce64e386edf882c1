// Adds operators of either family to the translated graph.
//
// An operator of the target family becomes a node. One of the other family goes through its own
// rule, so a rule can decompose an operator, or reduce it to a more general one, in whichever
// family says it best.
#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "graphport/converters/ops/value.h"
#include "graphport/ir/pool.h"

namespace graphport::ops {

class Translator;

// Rules write ONNX operators as they are at this opset, whatever the source's or the target's.
inline constexpr int kRuleOpset = 26;

// An attribute for a new node. It takes the kind that the operator declares, so a bool serves for
// an int and an ElementType for either family's number.
class Attr {
 public:
  Attr(std::string_view name, const AttributeValue& value) : name_(name), value_(value) {}
  template <std::integral Integer>
  Attr(std::string_view name, Integer value)
      : Attr(name, AttributeValue(static_cast<int64_t>(value))) {}
  template <std::floating_point Float>
  Attr(std::string_view name, Float value)
      : Attr(name, AttributeValue(static_cast<float>(value))) {}
  Attr(std::string_view name, const char* value)
      : Attr(name, AttributeValue(std::string_view(value))) {}
  Attr(std::string_view name, std::string value) : name_(name) {
    Own<std::string_view>(std::move(value));
  }
  template <typename T>
  Attr(std::string_view name, List<T> values) : name_(name) {
    Own<absl::Span<const T>>(std::move(values));
  }

  std::string_view name() const { return name_; }
  const AttributeValue& value() const { return value_; }

 private:
  template <typename View, typename Container>
  void Own(Container content) {
    const auto owned = std::make_shared<Container>(std::move(content));
    value_ = View(*owned);
    storage_ = owned;
  }

  std::string_view name_;
  AttributeValue value_;
  std::shared_ptr<const void> storage_;
};

using Attrs = std::vector<Attr>;

class Builder {
 public:
  explicit Builder(Translator& translator) : translator_(translator) {}

  Family target() const;
  Pool& pool() const;

  // A standard ONNX operator. Its result types are inferred.
  Value Onnx(std::string_view type, const Values& inputs, const Attrs& attributes = {}) {
    return OnnxN(type, 1, inputs, attributes)[0];
  }
  Values OnnxN(std::string_view type, size_t output_count, const Values& inputs,
               const Attrs& attributes = {});

  // A GE operator, with its inputs in the signature's order. Towards GE it needs a type for each
  // output, whose `layout` is that of the descriptor. Towards ONNX the types may be null.
  Value Ge(std::string_view type, const Values& inputs, const Attrs& attributes = {},
           const Type* result = nullptr) {
    return GeN(type, inputs, attributes, {result})[0];
  }
  Values GeN(std::string_view type, const Values& inputs, const Attrs& attributes,
             const Types& results);

  // The functions build the bodies, may use any value from outside, and may be called repeatedly.
  // A condition is a scalar bool. Towards GE, a loop stacks any results beyond those it carries.
  Values If(Value condition, absl::FunctionRef<Values()> then_branch,
            absl::FunctionRef<Values()> else_branch);
  Values While(const Values& initial, absl::FunctionRef<Value(const Values&)> condition,
               absl::FunctionRef<Values(const Values&)> body);

  // Constants. They get a node only if one reads them.
  Value Constant(const Tensor* tensor);
  Value Constant(const Ints& values, ElementType element, const Ints& sizes);
  Value Constant(const Numbers& values, ElementType element, const Ints& sizes);
  Value Int64s(const Ints& values) {
    return Constant(values, ElementType::kInt64, {std::ssize(values)});
  }
  Value Int32s(const Ints& values) {
    return Constant(values, ElementType::kInt32, {std::ssize(values)});
  }
  Value Int64(int64_t value) { return Constant(Ints{value}, ElementType::kInt64, {}); }
  Value Int32(int64_t value) { return Constant(Ints{value}, ElementType::kInt32, {}); }
  Value Scalar(double value, ElementType element) { return Constant(Numbers{value}, element, {}); }

  const Type* WithElement(const Type* type, ElementType element) const;
  const Type* WithLayout(const Type* type, std::string_view layout) const;

 protected:
  Translator& translator() const { return translator_; }

 private:
  Translator& translator_;
};

}  // namespace graphport::ops
