#include <cmath>
#include <numbers>

#include "graphport/converters/ops/idioms.h"
#include "graphport/converters/ops/rules/terms.h"

namespace graphport::ops {
namespace {

using enum ElementType;

// GE's Selu has fixed constants, but its Elu has a scale.
void SeluToGe(Op& op) {
  const float alpha = op.Float("alpha");
  const float gamma = op.Float("gamma");
  if (alpha == 1.67326319217681884765625F && gamma == 1.05070102214813232421875F)
    return op.ReturnGe("Selu", {op.In(0)});
  op.ReturnGe("Elu", {op.In(0)}, {{"alpha", alpha}, {"scale", gamma}});
}

void CeluToGe(Op& op) {
  op.ReturnGe("Celu", {op.In(0)}, {{"alpha1", op.Float("alpha")}, {"alpha2", op.Float("alpha")}});
}

// A product with GE's Threshold would turn minus infinity into NaN.
void ThresholdedReluToGe(Op& op) {
  op.Return((Input(op, 0) > op.Float("alpha")).Select(op.In(0), 0));
}

bool UsesTanh(Op& op) {
  const std::string_view approximate = op.String("approximate");
  Require(approximate == "none" || approximate == "tanh",
          "its approximate is neither none nor tanh");
  return approximate == "tanh";
}

void GeluToGe(Op& op) {
  op.ReturnGe("GeluV2", {op.In(0)}, {{"approximate", UsesTanh(op) ? "tanh" : "none"}});
}

Term Gelu(Term x, bool uses_tanh) {
  return ApplyOr(x, "Gelu", {{"approximate", uses_tanh ? "tanh" : "none"}}, [&] {
    const Term curve =
        uses_tanh ? ((x + (x * x * x * 0.044715)) * std::sqrt(2 / std::numbers::pi)).Apply("Tanh")
                  : (x / std::numbers::sqrt2).Apply("Erf");
    return x * curve.Affine(0.5, 0.5);
  });
}

Term Swish(Term x, double scale) { return x * x.Affine(scale).Apply("Sigmoid"); }

Term FastGeluV2(Op& /*op*/, Term x) {
  const Term offset = (x.Apply("Abs") * 0.7071).With("Min", 1.769) - 1.769;
  return x * ((x.Apply("Sign") * (offset * offset).Affine(-0.1444, 0.5)) + 0.5);
}

Term HardSwish(Op& /*op*/, Term x) {
  return ApplyOr(x, "HardSwish", {},
                 [&] { return x * x.Apply("HardSigmoid", {{"alpha", 1.0 / 6}, {"beta", 0.5}}); });
}

Term Mish(Op& /*op*/, Term x) {
  return ApplyOr(x, "Mish", {}, [&] { return x * x.Apply("Softplus").Apply("Tanh"); });
}

// slope * x above zero, and height * (exp(rate * x) - 1) below.
Term Exponential(Term x, double slope, double height, double rate) {
  return (x < 0).Select((x.Affine(rate).Apply("Exp") - 1).Affine(height), x.Affine(slope));
}

Term Elu(Op& op, Term x) {
  const float alpha = op.Float("alpha");
  const double scale = op.Float("scale");
  const float rate = op.Float("input_scale");
  if (rate != 1 || x.element() == kFloat64) return Exponential(x, scale, scale * alpha, rate);
  return x.Apply("Elu", {{"alpha", alpha}}).Affine(scale);
}

// ONNX's Celu takes only float32.
Term Celu(Term x, float height, float width, float slope) {
  Require(width != 0, "it divides by an alpha of 0");
  const auto formula = [&] { return Exponential(x, slope, height, 1.0 / width); };
  if (height != width || slope != 1 || x.element() != kFloat32) return formula();
  return ApplyOr(x, "Celu", {{"alpha", height}}, formula);
}

Term Relu(Op& /*op*/, Term x) { return IsFloat(x.element()) ? x.Apply("Relu") : x.With("Max", 0); }

Term Relu6(Op& op, Term x) { return {op, op.Onnx("Clip", {x, x.Number(0), x.Number(6)})}; }

Term SoftplusV2(Op& op, Term x) {
  const double beta = op.Float("beta");
  Require(beta != 0, "its beta is 0");
  const Term scaled = x.Affine(beta);
  return (scaled > op.Float("threshold")).Select(x, scaled.Apply("Softplus").Affine(1 / beta));
}

Term Shrink(Op& op, Term x, bool is_soft) {
  const float lambda = op.Float("lambd");
  return x.Apply("Shrink", {{"lambd", lambda}, {"bias", is_soft ? lambda : 0.0F}});
}

Term Logit(Op& op, Term x) {
  const double margin = op.Float("eps");
  Require(margin <= 0.5, "its eps is above one half");
  const Term p = margin < 0 ? x : x.With("Max", margin).With("Min", 1 - margin);
  return (p / (p.Number(1) - p)).Apply("Log");
}

// Unlike x > threshold, this lets NaN through, as PyTorch does.
Term Thresholded(Term x, Operand threshold, Operand value) {
  return x.With("LessOrEqual", threshold).Select(value, x);
}

Term ThresholdV2(Op& op, Term x, Term threshold) {
  return Thresholded(x, threshold, op.Optional(2) ? Operand(op.In(2)) : Operand(0));
}

Term Leaky(Term x, Value slope) { return (x < 0).Select(x * slope, x); }

// Whether the slope has one element for each channel, and no other extent.
bool IsPerChannel(Value x, Value slope) {
  if (!x.has_rank() || x.rank() < 2 || !slope.is_static()) return false;
  const int64_t axis = slope.rank() - x.rank() + 1;
  return axis >= 0 && slope.rank() <= x.rank() && ElementCount(*slope.type()) == slope.size(axis);
}

// ONNX broadcasts the slope from the last axis. GE has one for each channel, as ONNX once did.
void PReluToGe(Op& op) {
  const Value x = op.In(0);
  const Value slope = op.In(1);
  const bool is_list = slope.has_rank() && slope.rank() == 1;
  const bool fits = (op.opset() < 7 && is_list) || IsPerChannel(x, slope) ||
                    (ElementCount(*slope.type()) == 1 && x.has_rank() && x.rank() > 0);
  if (!fits || !IsFloat(x.element())) return op.Return(Leaky(Term(op, x), slope));
  const std::string_view layout = x.has_rank() && x.rank() == 4 ? "NCHW" : "ND";
  op.ReturnGe("PRelu", {x.As(layout), is_list ? slope : Reshape(op, slope, {-1})}, {}, layout);
}

Value SlopeAlongChannels(Op& op, Value x, Value slope) {
  if (slope.rank() != 1 || slope.dim(0).size == 1 || x.rank() < 2) return slope;
  const std::string_view layout = x.layout();
  const bool is_labelled = layout.size() == x.rank() && layout.find('C') != std::string_view::npos;
  Require(is_labelled || x.rank() == 2 || layout == "ND" || layout.starts_with("NC"), "the layout ",
          layout, " does not say which of its axes has the channels");
  const auto axis = static_cast<int64_t>(is_labelled ? layout.find('C') : 1);
  Require(!x.dim(axis).known() || !slope.dim(0).known() || x.size(axis) == slope.size(0),
          "its weight does not have one element for each channel");
  return Unsqueeze(op, slope, Iota(1, x.rank() - axis));
}

Term PRelu(Op& op, Term x, Term /*weight*/) {
  const Value slope = SlopeAlongChannels(op, op.In(0), op.In(1));
  const bool has_kernel = x.element() == kFloat32 || x.element() == kFloat16;
  return has_kernel ? x.With("PRelu", slope) : Leaky(x, slope);
}

void AddFormulas(Rules& rules) {
  AddUnaryFormulas(
      rules, Evidence::kDocumented,
      {{"Celu", "Celu, or Exp and Where",
        [](Op& op, Term x) {
          return Celu(x, op.Float("alpha1"), op.Float("alpha2"), op.Float("alpha3"));
        }},
       {"CeluV2", "Celu",
        [](Op& op, Term x) { return Celu(x, op.Float("alpha"), op.Float("alpha"), 1); }},
       {"Elu", "Elu, or Exp and Where", Elu},
       {"FastGelu", "Sigmoid, Mul", [](Op&, Term x) { return Swish(x, 1.702); }},
       {"FastGeluV2", "arithmetic", FastGeluV2},
       {"Gelu", "Gelu with tanh", [](Op&, Term x) { return Gelu(x, true); }},
       {"GeluV2", "Gelu", [](Op& op, Term x) { return Gelu(x, UsesTanh(op)); }},
       {"HardSwish", "HardSwish", HardSwish},
       {"Mish", "Mish", Mish},
       {"Relu", "Relu", Relu},
       {"Swish", "Sigmoid, Mul", [](Op& op, Term x) { return Swish(x, op.Float("scale")); }},
       {"Threshold", "Greater, Cast",
        [](Op& op, Term x) { return (x > op.Float("threshold")).To(x.element()); }}});
  AddUnaryFormulas(
      rules, Evidence::kInferred,
      {{"BNLL", "Softplus", [](Op&, Term x) { return x.Apply("Softplus"); }},
       {"HardShrink", "Shrink", [](Op& op, Term x) { return Shrink(op, x, false); }},
       {"Logit", "Div, Log", Logit},
       {"LogSigmoid", "Neg, Softplus", [](Op&, Term x) { return -(-x).Apply("Softplus"); }},
       {"Relu6", "Clip", Relu6},
       {"Relu6D", "Clip", Relu6},
       {"SoftplusV2", "Softplus, Where", SoftplusV2},
       {"SoftShrink", "Shrink", [](Op& op, Term x) { return Shrink(op, x, true); }},
       {"SquaredRelu", "Relu, Mul",
        [](Op& op, Term x) {
          const Term positive = Relu(op, x);
          return positive * positive;
        }},
       {"ThresholdV2D", "Where",
        [](Op& op, Term x) { return Thresholded(x, op.Float("threshold"), op.Float("value")); }}});
  AddBinaryFormulas(rules, Evidence::kDocumented, {{"PRelu", "PRelu", PRelu}});
  AddBinaryFormulas(rules, Evidence::kInferred, {{"ThresholdV2", "Where", ThresholdV2}});
}

}  // namespace

void AddActivationRules(Rules& rules) {
  for (const std::string_view type : {"Sigmoid", "Softplus", "Softsign", "Tanh"})
    rules.Same(type, type);
  for (const std::string_view type : {"HardSwish", "Mish", "Relu"})
    rules.FromOnnx(type, type, [type](Op& op) { op.ReturnGe(type, {op.In(0)}); });
  rules.Same("HardSigmoid", "HardSigmoid", {{"alpha", "alpha"}, {"beta", "beta"}});
  rules.Same("LeakyRelu", "LeakyRelu", {{"alpha", "negative_slope"}});
  rules.Same("Shrink", "Shrink", {{"lambd", "lambd"}, {"bias", "bias"}});
  rules.SameFromGe("Selu", "Selu");
  rules.SameFromGe("ThresholdedRelu", "ThresholdedRelu", {{"alpha", "alpha"}}, Evidence::kInferred);
  rules.FromOnnx("Celu", "Celu", CeluToGe);
  rules.FromOnnx("Elu", "Elu",
                 [](Op& op) { op.ReturnGe("Elu", {op.In(0)}, {{"alpha", op.Float("alpha")}}); });
  rules.FromOnnx("Gelu", "GeluV2", GeluToGe, Evidence::kInferred);
  rules.FromOnnx("PRelu", "PRelu, or Mul and SelectV2", PReluToGe);
  rules.FromOnnx("Selu", "Selu, or Elu", SeluToGe);
  rules.FromOnnx(
      "Swish", "Swish",
      [](Op& op) { op.ReturnGe("Swish", {op.In(0)}, {{"scale", op.Float("alpha")}}); },
      Evidence::kInferred);
  rules.FromOnnx("ThresholdedRelu", "Greater, SelectV2", ThresholdedReluToGe);
  AddFormulas(rules);
}

}  // namespace graphport::ops
