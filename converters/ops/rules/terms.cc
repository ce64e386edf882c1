#include "graphport/converters/ops/rules/terms.h"

#include <algorithm>
#include <array>

#include "graphport/converters/ops/idioms.h"
#include "graphport/converters/ops/rules/index_lists.h"

namespace graphport::ops {
Operand::Operand(const Term& term) : value_(term) {}

Term Term::Apply(std::string_view type, const Attrs& attributes) const {
  return {*builder_, builder_->Onnx(type, {value_}, attributes)};
}

Term Term::With(std::string_view type, Operand other, const Attrs& attributes) const {
  return {*builder_, builder_->Onnx(type, {value_, other.Like(*builder_, value_)}, attributes)};
}

Term Term::To(ElementType element) const { return {*builder_, Cast(*builder_, value_, element)}; }

Term Term::Select(Operand then, Operand otherwise) const {
  const Value model = (then.is_number() ? otherwise : then).Like(*builder_, {});
  const Values inputs = {value_, then.Like(*builder_, model), otherwise.Like(*builder_, model)};
  return {*builder_, builder_->Onnx("Where", inputs)};
}

Term Term::Affine(double scale, double shift) const {
  const Term scaled = scale == 1 ? *this : *this * scale;
  return shift == 0 ? scaled : scaled + shift;
}

Term AxisSize(Builder& builder, Value value, int64_t axis) {
  return {builder, SizeAlong(builder, value, axis)};
}

Term ApplyOr(Term x, std::string_view type, const Attrs& attributes,
             absl::FunctionRef<Term()> formula) {
  try {
    return x.Apply(type, attributes);
  } catch (const Refusal&) {
    return formula();
  }
}

Values BinaryInputs(Op& op) {
  Values inputs = {op.In(0), op.In(1)};
  if (op.opset() >= 7) return inputs;
  op.Ignore({"broadcast"});
  if (!op.Has("axis")) return inputs;
  const int64_t end = inputs[0].rank() - inputs[0].Axis(op.Int("axis"));
  inputs[1] = Unsqueeze(op, inputs[1], Iota(inputs[1].rank(), end));
  return inputs;
}

void AddBinary(Rules& rules, std::string_view onnx, std::string_view ge) {
  rules.FromOnnx(onnx, ge, [ge](Op& op) { op.ReturnGe(ge, BinaryInputs(op)); });
  rules.FromGe(ge, onnx, [onnx](Op& op) { op.Return(Input(op, 0).With(onnx, op.In(1))); });
}

void AddUnaryFormulas(Rules& rules, Evidence evidence, std::initializer_list<UnaryFormula> table) {
  for (const auto& [type, result, formula] : table) {
    rules.FromGe(
        type, result, [formula](Op& op) { op.Return(formula(op, Input(op, 0))); }, evidence);
  }
}

void AddBinaryFormulas(Rules& rules, Evidence evidence,
                       std::initializer_list<BinaryFormula> table) {
  for (const auto& [type, result, formula] : table) {
    rules.FromGe(
        type, result, [formula](Op& op) { op.Return(formula(op, Input(op, 0), Input(op, 1))); },
        evidence);
  }
}

}  // namespace graphport::ops
