#include "graphport/converters/ops/idioms.h"
#include "graphport/converters/ops/rules/formulas.h"
#include "graphport/converters/ops/rules/terms.h"

namespace graphport::ops {
namespace {

using enum ElementType;

bool IsFloat8(ElementType element) { return IsFloat(element) && BitWidth(element) == 8; }

void RequireConvertible(ElementType from, ElementType to) {
  Require(from != kString && to != kString, "GE's Cast does not convert strings");
  Require(to != kFloat8E8M0, "how GE rounds to ", NameOf(to), " is not documented");
}

// GE's Cast has no saturation, and does not say how it rounds to a 4-bit integer.
void CastToGe(Op& op, ElementType to) {
  constexpr double kLargestE4M3 = 448;
  constexpr double kLargestE5M2 = 57344;
  Term x = Input(op, 0);
  const bool saturates = op.Bool("saturate") && IsFloat8(to);
  op.Ignore({"round_mode"});  // It applies only to a type that is refused.
  if (x.element() == to) return op.Return(x);
  RequireConvertible(x.element(), to);
  if (saturates) {
    const double largest = to == kFloat8E5M2 ? kLargestE5M2 : kLargestE4M3;
    x = x.To(WideFloat(x.element()));
    x = Term(op, op.Onnx("Clip", {x, x.Number(-largest), x.Number(largest)}));
  }
  if (IsFloat(x.element()) && IsInteger(to) && BitWidth(to) < 8) x = x.Apply("Round");
  op.ReturnGe("Cast", {x}, {{"dst_type", to}});
}

void CastToOnnx(Op& op, ElementType to) {
  const Value x = op.In(0);
  if (x.element() == to) return op.Return(x);
  RequireConvertible(x.element(), to);
  op.Return(IsFloat8(to) ? op.Onnx("Cast", {x}, {{"to", to}, {"saturate", false}})
                         : Cast(op, x, to));
}

void RequireSameWidth(Value x, ElementType to) {
  Require(BitWidth(x.element()) == BitWidth(to), "it changes the width of the elements");
}

void BitCastToGe(Op& op) {
  RequireSameWidth(op.In(0), op.Element("to"));
  op.ReturnGe("Bitcast", {op.In(0)}, {{"type", op.Element("to")}});
}

void BitCastToOnnx(Op& op) {
  const Term x = Input(op, 0);
  const ElementType to = op.Element("type");
  RequireSameWidth(x, to);
  op.Ignore({"keep_dim"});  // It concerns a change of width.
  // Cast keeps the bits of integers, and is in every opset.
  const bool can_cast = x.element() == to || (IsInteger(x.element()) && IsInteger(to));
  op.Return(can_cast ? x.To(to) : x.Apply("BitCast", {{"to", to}}));
}

}  // namespace

void AddCastRules(Rules& rules) {
  rules.FromOnnx("BitCast", "Bitcast", BitCastToGe, Evidence::kInferred);
  rules.FromOnnx("Cast", "Cast", [](Op& op) { CastToGe(op, op.Element("to")); });
  rules.FromOnnx("CastLike", "Cast", [](Op& op) { CastToGe(op, op.In(1).element()); });
  rules.FromGe("Bitcast", "BitCast, at one width", BitCastToOnnx, Evidence::kInferred);
  rules.FromGe("Cast", "Cast", [](Op& op) { CastToOnnx(op, op.Element("dst_type")); });
  rules.FromGe("CastLike", "Cast", [](Op& op) { CastToOnnx(op, op.In(1).element()); });
}

}  // namespace graphport::ops
