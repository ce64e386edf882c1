#include <algorithm>
#include <cmath>

#include "graphport/converters/ops/idioms.h"
#include "graphport/converters/ops/rules/formulas.h"
#include "graphport/converters/ops/rules/terms.h"

namespace graphport::ops {
namespace {

using enum ElementType;

Term Chain(Op& op, std::string_view type, const Values& values) {
  Term result(op, values[0]);
  for (size_t i = 1; i < values.size(); ++i) result = result.With(type, values[i]);
  return result;
}

// AccumulateNV2 does not promise to broadcast.
void SumToGe(Op& op) {
  const Values terms = op.Inputs();
  const bool are_alike = std::ranges::all_of(
      terms, [&](const Value& term) { return term.is_static() && term.type() == terms[0].type(); });
  if (are_alike) return op.ReturnGe("AccumulateNV2", terms, {{"N", terms.size()}});
  op.Return(Chain(op, "Add", terms));
}

void MeanToGe(Op& op) {
  op.Return(Term(op, op.Onnx("Sum", op.Inputs())) / static_cast<double>(op.input_count()));
}

// ONNX's Sum takes no integers.
Value Sum(Op& op, const Values& terms) {
  return IsFloat(terms[0].element()) ? op.Onnx("Sum", terms) : Chain(op, "Add", terms);
}

void SumToOnnx(Op& op) { op.Return(Sum(op, CountedInputs(op))); }

void EltwiseToOnnx(Op& op) {
  Values terms = CountedInputs(op);
  const int64_t mode = op.Int("mode");
  if (mode == 0 || mode == 2) return op.Return(Chain(op, mode == 0 ? "Mul" : "Max", terms));
  Require(mode == 1, "its mode ", mode, " is not supported");
  const Floats weights = op.FloatList("coeff");
  Require(weights.empty() || weights.size() == terms.size(), "it needs one coeff for each input");
  for (size_t i = 0; i < weights.size(); ++i) terms[i] = Term(op, terms[i]).Affine(weights[i]);
  op.Return(Sum(op, terms));
}

std::optional<double> KnownScalar(Value value) {
  const std::optional<Numbers> numbers =
      ElementCount(*value.type()) == 1 ? value.KnownNumbers() : std::nullopt;
  return numbers ? std::optional((*numbers)[0]) : std::nullopt;
}

// A type in which both the base and the exponent keep their values.
ElementType PowerElement(Value base, Value exponent) {
  constexpr double kHeldByEveryType = 127;
  const ElementType a = base.element();
  const ElementType b = exponent.element();
  const std::optional<double> number = KnownScalar(exponent);
  if (a == b || (number && *number == std::trunc(*number) && std::abs(*number) <= kHeldByEveryType))
    return a;
  if (IsInteger(a) && IsInteger(b)) return kInt64;
  return IsFloat(a) && IsFloat(b) && a != kFloat64 && b != kFloat64 ? kFloat32 : kFloat64;
}

// GE's Pow has one type for both inputs.
void PowToGe(Op& op) {
  const Values inputs = BinaryInputs(op);
  const ElementType common = PowerElement(inputs[0], inputs[1]);
  const Value power = op.Ge("Pow", {Cast(op, inputs[0], common), Cast(op, inputs[1], common)}, {},
                            op.WithElement(op.OutType(), common));
  op.Return(Cast(op, power, inputs[0].element()));
}

// Where the bounds cross, ONNX gives the upper one, and ClipByValue does not say.
void ClipToGe(Op& op) {
  const Value low = op.Optional(1) ? AsScalar(op, op.In(1)) : Value();
  const Value high = op.Optional(2) ? AsScalar(op, op.In(2)) : Value();
  if (low && high && KnownScalar(low).value_or(NAN) <= KnownScalar(high).value_or(NAN))
    return op.ReturnGe("ClipByValue", {op.In(0), low, high});
  const Term raised = low ? Input(op, 0).With("Max", low) : Input(op, 0);
  op.Return(high ? raised.With("Min", high) : raised);
}

// ONNX's Clip takes only scalar bounds.
void ClipToOnnx(Op& op) {
  const auto is_scalar = [](Value value) { return value.has_rank() && value.rank() == 0; };
  if (is_scalar(op.In(1)) && is_scalar(op.In(2)))
    return op.Return(op.Onnx("Clip", {op.In(0), op.In(1), op.In(2)}));
  op.Return(Input(op, 0).With("Max", op.In(1)).With("Min", op.In(2)));
}

Term ScaledAndShifted(Op& op, Term x) { return x.Affine(op.Float("scale"), op.Float("shift")); }

double LogOfBase(Op& op) {
  const double base = op.Float("base");
  Require(base == -1 || base > 0, "its base must be positive, or -1");
  return base == -1 ? 1 : std::log(base);
}

Term Exp(Op& op, Term x) { return ScaledAndShifted(op, x).Affine(LogOfBase(op)).Apply("Exp"); }

Term Log(Op& op, Term x) {
  Require(LogOfBase(op) != 0, "its base is 1");
  return ScaledAndShifted(op, x).Apply("Log").Affine(1 / LogOfBase(op));
}

Term Power(Op& op, Term x) {
  const float power = op.Float("power");
  return power == 1 ? ScaledAndShifted(op, x) : ScaledAndShifted(op, x).With("Pow", power);
}

Term Round(Op& op, Term x) {
  constexpr int64_t kMostDecimals = 30;
  const int64_t decimals = op.Int("decimals");
  if (decimals == 0) return IsInteger(x.element()) ? x : x.Apply("Round");
  Require(IsFloat(x.element()) && decimals >= -kMostDecimals && decimals <= kMostDecimals,
          "it cannot round to ", decimals, " decimals");
  const double factor = std::pow(10.0, std::abs(decimals));
  // The scaled value would overflow 16 bits.
  const Term wide = x.To(WideFloat(x.element()));
  const Term rounded = decimals > 0 ? (wide * factor).Apply("Round") / factor
                                    : (wide / factor).Apply("Round") * factor;
  return rounded.To(x.element());
}

// The attribute is a float whatever the tensor's type.
Term ValueFor(Op& op, Term x) {
  const float value = op.Float("value");
  return x.Number(IsInteger(x.element()) ? std::trunc(value) : value);
}

Term NanToNum(Op& op, Term x) {
  if (IsInteger(x.element())) {
    op.Ignore({"nan", "posinf", "neginf"});
    return x;
  }
  const Term below = x.Equals(-INFINITY).Select(op.Float("neginf"), x);
  return x.Apply("IsNaN").Select(op.Float("nan"),
                                 x.Equals(INFINITY).Select(op.Float("posinf"), below));
}

Term Square(Term x) { return x * x; }
Term Log1p(Term x) { return (x + 1).Apply("Log"); }
Term ZeroWhereZero(Term tested, Term otherwise) { return tested.Equals(0).Select(0, otherwise); }

void AddFormulas(Rules& rules) {
  AddUnaryFormulas(rules, Evidence::kDocumented,
                   {{"Adds", "Add", [](Op& op, Term x) { return x + ValueFor(op, x); }},
                    {"Exp", "Exp", Exp},
                    {"Expm1", "Exp, Sub", [](Op&, Term x) { return x.Apply("Exp") - 1; }},
                    {"Log", "Log", Log},
                    {"Log1p", "Add, Log", [](Op&, Term x) { return Log1p(x); }},
                    {"Muls", "Mul", [](Op& op, Term x) { return x * ValueFor(op, x); }},
                    {"Power", "Mul, Add, Pow", Power},
                    {"Round", "Round", Round},
                    {"Rsqrt", "Sqrt, Reciprocal",
                     [](Op&, Term x) { return x.Apply("Sqrt").Apply("Reciprocal"); }},
                    {"Square", "Mul", [](Op&, Term x) { return Square(x); }}});
  AddUnaryFormulas(rules, Evidence::kInferred,
                   {{"Erfc", "Erf, Sub", [](Op&, Term x) { return x.Number(1) - x.Apply("Erf"); }},
                    {"Inv", "Reciprocal", [](Op&, Term x) { return x.Apply("Reciprocal"); }},
                    {"NanToNum", "Where", NanToNum},
                    {"Rint", "Round", [](Op&, Term x) { return x.Apply("Round"); }}});
  AddBinaryFormulas(
      rules, Evidence::kDocumented,
      {{"Axpy", "Mul, Add", [](Op& op, Term x, Term y) { return x + y.Affine(op.Float("alpha")); }},
       {"Maximum", "Max", [](Op&, Term x, Term y) { return x.With("Max", y); }},
       {"Minimum", "Min", [](Op&, Term x, Term y) { return x.With("Min", y); }},
       {"Pow", "Pow", [](Op&, Term x, Term y) { return x.With("Pow", y); }},
       {"SquaredDifference", "Sub, Mul", [](Op&, Term x, Term y) { return Square(x - y); }}});
  AddBinaryFormulas(
      rules, Evidence::kInferred,
      {{"AddV2", "Add", [](Op&, Term x, Term y) { return x + y; }},
       {"Addcdiv", "Div, Mul, Add",
        [](Op& op, Term x, Term y) {
          Require(IsFloat(x.element()), "it divides integers");
          return x + (y / op.In(2) * Input(op, 3).To(x.element()));
        }},
       {"Addcmul", "Mul, Add",
        [](Op& op, Term x, Term y) { return x + (y * op.In(2) * Input(op, 3).To(x.element())); }},
       {"AxpyV2", "Mul, Add",
        [](Op& op, Term x, Term y) { return x + (y * Input(op, 2).To(x.element())); }},
       {"FusedMulAdd", "Mul, Add", [](Op& op, Term x, Term y) { return (x * y) + op.In(2); }},
       {"FusedMulAddAdd", "Mul, Add",
        [](Op& op, Term x, Term y) { return (x * y) + op.In(2) + op.In(3); }},
       {"Lerp", "Sub, Mul, Add", [](Op& op, Term x, Term y) { return x + ((y - x) * op.In(2)); }},
       {"MulNoNan", "Mul, Where", [](Op&, Term x, Term y) { return ZeroWhereZero(y, x * y); }},
       {"Xdivy", "Div, Where", [](Op&, Term x, Term y) { return ZeroWhereZero(x, x / y); }},
       {"Xlog1py", "Log, Mul, Where",
        [](Op&, Term x, Term y) { return ZeroWhereZero(x, x * Log1p(y)); }},
       {"Xlogy", "Log, Mul, Where",
        [](Op&, Term x, Term y) { return ZeroWhereZero(x, x * y.Apply("Log")); }}});
}

void ExtremeToGe(Op& op, std::string_view ge) {
  const Values values = op.Inputs();
  if (values.size() == 2) return op.ReturnGe(ge, values);
  op.Return(Chain(op, op.type(), values));
}

}  // namespace

void AddArithmeticRules(Rules& rules) {
  for (const std::string_view type :
       {"Abs", "Acos", "Acosh", "Asin", "Asinh", "Atan", "Atanh", "Ceil", "Cos", "Cosh", "Erf",
        "Floor", "Neg", "Reciprocal", "Sign", "Sin", "Sinh", "Sqrt", "Tan"})
    rules.Same(type, type);
  for (const std::string_view type : {"Exp", "Log", "Round"})
    rules.FromOnnx(type, type, [type](Op& op) { op.ReturnGe(type, {op.In(0)}); });
  for (const std::string_view type : {"Add", "Sub", "Mul"}) AddBinary(rules, type, type);
  rules.FromOnnx("Clip", "ClipByValue, or Maximum and Minimum", ClipToGe);
  rules.FromOnnx("Max", "Maximum", [](Op& op) { ExtremeToGe(op, "Maximum"); });
  rules.FromOnnx("Min", "Minimum", [](Op& op) { ExtremeToGe(op, "Minimum"); });
  rules.FromOnnx("Mean", "AccumulateNV2 or Add, then RealDiv", MeanToGe);
  rules.FromOnnx("Pow", "Pow", PowToGe);
  rules.FromOnnx("Sum", "AccumulateNV2, or Add", SumToGe);
  rules.FromGe("AccumulateNV2", "Sum", SumToOnnx);
  rules.FromGe("AddN", "Sum", SumToOnnx);
  rules.FromGe("ClipByValue", "Clip, or Max and Min", ClipToOnnx);
  rules.FromGe("ClipByValueV2", "Clip, or Max and Min", ClipToOnnx, Evidence::kInferred);
  rules.FromGe("Eltwise", "Mul, Sum or Max", EltwiseToOnnx);
  rules.FromGe(
      "MaxN", "Max", [](Op& op) { op.Return(Chain(op, "Max", op.Inputs("x"))); },
      Evidence::kInferred);
  AddFormulas(rules);
  AddCastRules(rules);
  AddDivisionRules(rules);
}

}  // namespace graphport::ops
