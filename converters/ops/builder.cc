#include "graphport/converters/ops/builder.h"

#include "graphport/converters/ops/control_flow_emitter.h"
#include "graphport/converters/ops/idioms.h"
#include "graphport/converters/ops/kernel_gaps.h"
#include "graphport/converters/ops/translator.h"

namespace graphport::ops {
namespace {

Attributes Materialise(const Attrs& attributes, Pool& pool) {
  const absl::Span<const Attribute*> list = pool.NewArray<const Attribute*>(attributes.size());
  for (size_t i = 0; i < list.size(); ++i)
    list[i] = pool.NewAttribute(attributes[i].name(), attributes[i].value());
  return Attributes(list);
}

template <typename Number>
const Tensor* NewTensor(const List<Number>& values, ElementType element, const Ints& sizes,
                        Pool& pool) {
  const Type* const type = pool.TensorType(element, sizes);
  Require(ElementCount(*type) == std::ssize(values), "a constant does not fit its shape");
  const std::optional<std::string_view> bytes = EncodeNumbers(values, element, pool);
  if (!bytes) Refuse("it needs a constant that ", NameOf(element), " cannot hold");
  return pool.NewTensor(type, Payload::Dense(*bytes));
}

}  // namespace

Family Builder::target() const { return translator_.output().family(); }
Pool& Builder::pool() const { return translator_.output().pool(); }

Values Builder::OnnxN(std::string_view type, size_t output_count, const Values& inputs,
                      const Attrs& attributes) {
  const std::optional<Widening> widening =
      target() == Family::kOnnx ? WideningFor(type, inputs) : std::nullopt;
  if (!widening)
    return translator_.AddOnnx(type, output_count, inputs, Materialise(attributes, pool()));
  Values wide = inputs;
  for (size_t i = widening->first; i < wide.size(); ++i) {
    if (wide[i] && wide[i].element() == widening->narrow)
      wide[i] = Cast(*this, wide[i], widening->wide);
  }
  Values results = OnnxN(type, output_count, wide, attributes);
  for (size_t i = 0; i < results.size(); ++i) {
    const bool is_index = type.starts_with("Arg") || (type == "TopK" && i == 1);
    if (!is_index && results[i].element() == widening->wide)
      results[i] = Cast(*this, results[i], widening->narrow);
  }
  return results;
}

Values Builder::GeN(std::string_view type, const Values& inputs, const Attrs& attributes,
                    const Types& results) {
  return translator_.AddGe(type, inputs, Materialise(attributes, pool()), results);
}

Values Builder::If(Value condition, absl::FunctionRef<Values()> then_branch,
                   absl::FunctionRef<Values()> else_branch) {
  return ControlFlowEmitter(translator_).If(condition, then_branch, else_branch);
}

Values Builder::While(const Values& initial, absl::FunctionRef<Value(const Values&)> condition,
                      absl::FunctionRef<Values(const Values&)> body) {
  return ControlFlowEmitter(translator_).While(initial, condition, body);
}

Value Builder::Constant(const Tensor* tensor) { return translator_.output().NewConstant(tensor); }

Value Builder::Constant(const Ints& values, ElementType element, const Ints& sizes) {
  return Constant(NewTensor(values, element, sizes, pool()));
}

Value Builder::Constant(const Numbers& values, ElementType element, const Ints& sizes) {
  return Constant(NewTensor(values, element, sizes, pool()));
}

const Type* Builder::WithElement(const Type* type, ElementType element) const {
  return pool().TensorType(element, type->shape);
}

const Type* Builder::WithLayout(const Type* type, std::string_view layout) const {
  return pool().Intern({.element = type->element, .shape = type->shape, .layout = layout});
}

}  // namespace graphport::ops
