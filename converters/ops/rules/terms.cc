#include "graphport/converters/ops/rules/terms.h"

#include <algorithm>
#include <array>

#include "graphport/converters/ops/idioms.h"
#include "graphport/converters/ops/rules/index_lists.h"

namespace graphport::ops {
namespace {

using enum ElementType;

template <typename... Elements>
constexpr uint64_t SetOf(Elements... elements) {
  return ((uint64_t{1} << static_cast<int>(elements)) | ...);
}

// The inputs from `first` up to `end` are the data, for whose `elements` there is no kernel.
struct KernelGap {
  std::string_view type;
  size_t first;
  size_t end;
  uint64_t elements;
};

constexpr uint64_t kShort = SetOf(kInt16, kUint16);
constexpr uint64_t kUnordered = kShort | SetOf(kBool, kUint32);
// Sums, products and copies have the same bits whether or not the type has a sign.
constexpr uint64_t kUncommon = kShort | SetOf(kInt8, kUint8, kUint32, kUint64);

constexpr auto kKernelGaps = std::to_array<KernelGap>({
    {"ArgMax", 0, 1, kUnordered},
    {"ArgMin", 0, 1, kUnordered},
    {"Clip", 0, 3, kShort},
    {"CumProd", 0, 1, kUncommon},
    {"CumSum", 0, 1, kUncommon},
    {"Max", 0, 2, kShort | SetOf(kBool)},
    {"Min", 0, 2, kShort | SetOf(kBool)},
    {"Mul", 0, 2, SetOf(kBool)},
    {"Pow", 0, 2, kShort | SetOf(kInt8, kUint8, kUint32)},
    {"ReduceMax", 0, 1, kUnordered},
    {"ReduceMean", 0, 1, kShort | SetOf(kInt8, kUint8, kUint32)},
    {"ReduceMin", 0, 1, kUnordered},
    {"ReduceProd", 0, 1, kUncommon},
    {"ReduceSum", 0, 1, kUncommon},
    {"Where", 1, 3, (kUncommon & ~SetOf(kUint8)) | SetOf(kBool)},
});

}  // namespace

Value OnnxWithKernel(Builder& builder, std::string_view type, const Values& inputs,
                     const Attrs& attributes) {
  const auto gap = std::ranges::find(kKernelGaps, type, &KernelGap::type);
  if (builder.target() != Family::kOnnx || gap == kKernelGaps.end() ||
      (gap->elements & SetOf(inputs[gap->first].element())) == 0)
    return builder.Onnx(type, inputs, attributes);
  const ElementType narrow = inputs[gap->first].element();
  Values wide = inputs;
  for (size_t i = gap->first; i < gap->end; ++i) {
    if (wide[i].element() == narrow)
      wide[i] = Cast(builder, wide[i], BitWidth(narrow) < 32 ? kInt32 : kInt64);
  }
  const Value result = builder.Onnx(type, wide, attributes);
  return type.starts_with("Arg") ? result : Cast(builder, result, narrow);
}

Operand::Operand(const Term& term) : value_(term) {}

Term Term::Apply(std::string_view type, const Attrs& attributes) const {
  return {*builder_, OnnxWithKernel(*builder_, type, {value_}, attributes)};
}

Term Term::With(std::string_view type, Operand other, const Attrs& attributes) const {
  return {*builder_,
          OnnxWithKernel(*builder_, type, {value_, other.Like(*builder_, value_)}, attributes)};
}

Term Term::To(ElementType element) const { return {*builder_, Cast(*builder_, value_, element)}; }

Term Term::Select(Operand then, Operand otherwise) const {
  const Value model = (then.is_number() ? otherwise : then).Like(*builder_, {});
  const Values inputs = {value_, then.Like(*builder_, model), otherwise.Like(*builder_, model)};
  return {*builder_, OnnxWithKernel(*builder_, "Where", inputs)};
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
