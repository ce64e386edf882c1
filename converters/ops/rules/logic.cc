#include <cmath>

#include "graphport/converters/ops/idioms.h"
#include "graphport/converters/ops/rules/formulas.h"
#include "graphport/converters/ops/rules/terms.h"

namespace graphport::ops {
namespace {

using enum ElementType;

void IsInfToGe(Op& op) {
  const Term x = Input(op, 0);
  const bool negative = op.Bool("detect_negative");
  const bool positive = op.Bool("detect_positive");
  if (negative && positive) return op.ReturnGe("IsInf", {x});
  // Equal takes no 8-bit floats. Nothing equals NaN.
  const Term wide = BitWidth(x.element()) == 8 ? x.To(kFloat32) : x;
  op.Return(wide.Equals(negative || positive ? (negative ? -INFINITY : INFINITY) : NAN));
}

// Older opsets test only wide floats for infinity, and none tests integers.
Term Testable(Term x) { return x.To(WideFloat(x.element())); }

Term IsFinite(Op& /*op*/, Term x) { return Testable(x).Apply("Abs") < INFINITY; }

Term IsClose(Op& op, Term x, Term y) {
  const Term a = Testable(x);
  const Term b = Testable(y);
  const Term distance = (a - b).Apply("Abs");
  const Term limit = b.Apply("Abs").Affine(op.Float("rtol"), op.Float("atol"));
  const Term is_near = distance.With("LessOrEqual", limit).With("And", distance < INFINITY);
  const Term is_close = is_near.With("Or", a.Equals(b));
  if (!op.Bool("equal_nan")) return is_close;
  return is_close.With("Or", a.Apply("IsNaN").With("And", b.Apply("IsNaN")));
}

void BitShiftToGe(Op& op) {
  const std::string_view direction = op.String("direction");
  Require(direction == "LEFT" || direction == "RIGHT", "its direction is neither LEFT nor RIGHT");
  op.ReturnGe(direction == "LEFT" ? "LeftShift" : "RightShift", op.Inputs());
}

// ONNX shifts only unsigned integers, and ONNX Runtime not those of 16 bits.
Term Shift(Term x, Term count, const char* direction) {
  const ElementType element = x.element();
  Require(IsInteger(element), "it shifts something other than integers");
  const ElementType wide = BitWidth(element) == 64 ? kUint64 : kUint32;
  const ElementType bits = element == kUint8 ? kUint8 : wide;
  return x.To(bits).With("BitShift", count.To(bits), {{"direction", direction}}).To(element);
}

// A negative number is shifted as its complement, so that ones come in from the left.
Term RightShift(Op& /*op*/, Term x, Term count) {
  if (!IsSignedInteger(x.element())) return Shift(x, count, "RIGHT");
  const Term is_negative = x < 0;
  const auto flip = [&](Term term) { return is_negative.Select(term.Number(-1) - term, term); };
  return flip(Shift(flip(x), count, "RIGHT"));
}

// ONNX's bitwise operators take no bools.
void AddBitwise(Rules& rules, std::string_view onnx, std::string_view ge,
                std::string_view logical) {
  rules.FromOnnx(onnx, ge, [ge](Op& op) { op.ReturnGe(ge, op.Inputs()); });
  rules.FromGe(ge, onnx, [=](Op& op) {
    op.Return(op.Onnx(op.In(0).element() == kBool ? logical : onnx, op.Inputs()));
  });
}

// A condition of rank 1 picks whole rows.
Term Select(Op& op, Term condition, Term then) {
  const int64_t rank = op.In(0).rank();
  const Ints trailing = rank == 1 ? Iota(1, op.In(1).rank()) : Ints();
  return Term(op, Unsqueeze(op, condition, trailing)).Select(then, op.In(2));
}

}  // namespace

void AddLogicRules(Rules& rules) {
  for (const std::string_view type : {"Equal", "Greater", "Less"}) AddBinary(rules, type, type);
  AddBinary(rules, "GreaterOrEqual", "GreaterEqual");
  AddBinary(rules, "LessOrEqual", "LessEqual");
  AddBinary(rules, "And", "LogicalAnd");
  AddBinary(rules, "Or", "LogicalOr");
  AddBitwise(rules, "BitwiseAnd", "BitwiseAnd", "And");
  AddBitwise(rules, "BitwiseOr", "BitwiseOr", "Or");
  AddBitwise(rules, "BitwiseXor", "BitwiseXor", "Xor");
  AddBitwise(rules, "BitwiseNot", "Invert", "Not");
  rules.Same("Not", "LogicalNot");
  rules.Same("IsNaN", "IsNan");
  rules.FromOnnx("BitShift", "LeftShift or RightShift", BitShiftToGe);
  rules.FromOnnx("IsInf", "IsInf, or Equal", IsInfToGe);
  rules.FromOnnx("Where", "SelectV2", [](Op& op) { op.ReturnGe("SelectV2", op.Inputs()); });
  rules.FromOnnx(
      "Xor", "NotEqual", [](Op& op) { op.ReturnGe("NotEqual", BinaryInputs(op)); },
      Evidence::kInferred);
  AddUnaryFormulas(rules, Evidence::kDocumented,
                   {{"IsInf", "IsInf", [](Op&, Term x) { return Testable(x).Apply("IsInf"); }}});
  AddUnaryFormulas(
      rules, Evidence::kInferred,
      {{"IsFinite", "Abs, Less", IsFinite},
       {"IsNegInf", "Equal", [](Op&, Term x) { return Testable(x).Equals(-INFINITY); }},
       {"IsPosInf", "Equal", [](Op&, Term x) { return Testable(x).Equals(INFINITY); }}});
  AddBinaryFormulas(
      rules, Evidence::kDocumented,
      {{"LeftShift", "BitShift", [](Op&, Term x, Term y) { return Shift(x, y, "LEFT"); }},
       {"MaskedFill", "Where",
        [](Op& op, Term x, Term mask) {
          return mask.To(kBool).Select(Input(op, 2).To(x.element()), x);
        }},
       {"NotEqual", "Equal, Not", [](Op&, Term x, Term y) { return x.Differs(y); }},
       {"RightShift", "BitShift", RightShift},
       {"Select", "Where", Select},
       {"SelectV2", "Where", [](Op& op, Term c, Term then) { return c.Select(then, op.In(2)); }}});
  AddBinaryFormulas(
      rules, Evidence::kInferred,
      {{"ApproximateEqual", "Sub, Abs, Less",
        [](Op& op, Term x, Term y) { return (x - y).Apply("Abs") < op.Float("tolerance"); }},
       {"IsClose", "Sub, Abs, comparisons", IsClose}});
}

}  // namespace graphport::ops
