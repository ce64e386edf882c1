// Quotients and remainders, which differ in how they round.

#include "graphport/converters/ops/rules/terms.h"
#include "graphport/converters/ops/size_origins.h"

namespace graphport::ops {
namespace {

void DivToGe(Op& op) {
  op.ReturnGe(IsInteger(op.In(0).element()) ? "TruncateDiv" : "RealDiv", BinaryInputs(op));
}

void ModToGe(Op& op) { op.ReturnGe(op.Bool("fmod") ? "Mod" : "FloorMod", op.Inputs()); }

Term Trunc(Op& /*op*/, Term x) {
  return IsInteger(x.element()) ? x : (x < 0).Select(x.Apply("Ceil"), x.Apply("Floor"));
}

Term TruncateMod(Op& /*op*/, Term x, Term y) {
  // ONNX Runtime takes fmod through doubles, which do not hold 64 bits.
  if (IsInteger(x.element()) && BitWidth(x.element()) == 64) return x - (x / y * y);
  return x.With("Mod", y, {{"fmod", 1}});
}

// Whether the division that left this remainder rounded up, towards zero.
Term WasRoundedUp(Term remainder, Term y) {
  return remainder.Differs(0).With("And", (remainder < 0).With("Xor", y < 0));
}

Term FloorMod(Op& op, Term x, Term y) {
  if (IsInteger(x.element())) return x.With("Mod", y);
  const Term remainder = TruncateMod(op, x, y);
  return WasRoundedUp(remainder, y).Select(remainder + y, remainder);
}

Term FloorDiv(Op& /*op*/, Term x, Term y) {
  const Term quotient = x / y;
  if (IsFloat(x.element())) return quotient.Apply("Floor");
  if (IsUnsignedInteger(x.element())) return quotient;
  return quotient - WasRoundedUp(x - (quotient * y), y).To(x.element());
}

// Releases of GE may round an integer quotient down or towards zero.
Term Div(Op& /*op*/, Term x, Term y) {
  Require(!IsInteger(x.element()) || (IsNonNegative(x) && IsNonNegative(y)),
          "its integers may be negative, and how it then rounds is not documented");
  return x / y;
}

// The vendor's converter writes RealDiv for ONNX's integer Div. For other front ends it is a true
// division, which shows in an inferred descriptor.
Term RealDiv(Op& op, Term x, Term y) {
  const Type* const result = op.OutputDescriptor(0);
  if (IsInteger(x.element()) && result != nullptr && IsFloat(result->element) &&
      op.OutType()->shape)
    return x.To(result->element) / y.To(result->element);
  return Div(op, x, y);
}

Term DivNoNan(Op& op, Term x, Term y) {
  const Term is_zero = y.Equals(0);
  // An integer division by zero would stop the run.
  return is_zero.Select(0, Div(op, x, IsInteger(y.element()) ? y + is_zero.To(y.element()) : y));
}

}  // namespace

void AddDivisionRules(Rules& rules) {
  rules.FromOnnx("Div", "RealDiv, or TruncateDiv for integers", DivToGe);
  rules.FromOnnx("Mod", "FloorMod, or Mod with fmod", ModToGe);
  AddUnaryFormulas(rules, Evidence::kInferred, {{"Trunc", "Floor, Ceil, Where", Trunc}});
  AddBinaryFormulas(
      rules, Evidence::kDocumented,
      {{"DivNoNan", "Div, Where", DivNoNan},
       {"FloorDiv", "Div, rounded down", FloorDiv},
       {"FloorMod", "Mod", FloorMod},
       {"Mod", "Mod with fmod", TruncateMod},
       {"RealDiv", "Div; integers must not be negative", RealDiv},
       {"TruncateDiv", "Div", [](Op& op, Term x, Term y) { return Trunc(op, x / y); }},
       {"TruncateMod", "Mod with fmod", TruncateMod}});
  AddBinaryFormulas(rules, Evidence::kInferred,
                    {{"Div", "Div; integers must not be negative", Div}});
}

}  // namespace graphport::ops
