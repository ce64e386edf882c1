// Normalisation over the last axes, by the mean and variance or by the root mean square.
#include <algorithm>

#include "graphport/converters/ops/idioms.h"
#include "graphport/converters/ops/rules/formulas.h"
#include "graphport/converters/ops/rules/normalisation.h"

namespace graphport::ops {
namespace {

using enum ElementType;

// How many axes there are from `axis` on. A negative axis says so without the rank.
int64_t CountFrom(Value x, int64_t axis) {
  constexpr int64_t kLargestRank = 64;
  if (x.has_rank() || axis >= 0) return x.rank() - x.Axis(axis);
  Require(axis >= -kLargestRank, "an axis is out of range");
  return -axis;
}

Value LastSizes(Op& op, Value x, int64_t count) {
  if (!x.has_rank() || !std::ranges::all_of(x.shape().last(count), &Dim::known))
    return op.Onnx("Shape", {x}, {{"start", -count}});
  Ints sizes;
  for (const Dim& dim : x.shape().last(count)) sizes.push_back(dim.size);
  return op.Int64s(sizes);
}

// Whether the parameter has exactly the last `count` sizes, given that it broadcasts to them.
bool Covers(Value parameter, Value x, int64_t count) {
  return parameter.rank() == count && std::ranges::all_of(Iota(-count, 0), [&](int64_t axis) {
           const Dim dim = parameter.dim(axis);
           return dim.size > 1 || (dim.known() && x.has_rank() && x.dim(axis).size == dim.size);
         });
}

// A scale or a bias, as the fused operator takes it and as what is left to apply afterwards.
struct Parameter {
  Value fused;
  Value rest;
};

Parameter Fit(Op& op, Value parameter, double neutral, Value x, int64_t count) {
  if (!parameter || parameter.rank() > count)
    return {Filled(op, neutral, x.element(), LastSizes(op, x, count)), parameter};
  parameter = Cast(op, parameter, x.element());
  if (Covers(parameter, x, count)) return {parameter};
  return {op.Onnx("Expand", {parameter, LastSizes(op, x, count)})};
}

// A bias cannot be fused if the scale comes afterwards.
std::pair<Parameter, Parameter> FitBoth(Op& op, Value scale, Value bias, Value x, int64_t count) {
  const Parameter first = Fit(op, scale, 1, x, count);
  if (!first.rest) return {first, Fit(op, bias, 0, x, count)};
  return {first, {Fit(op, {}, 0, x, count).fused, bias}};
}

const Type* StatisticType(Op& op, Value x, int64_t count, ElementType element) {
  if (!x.has_rank()) return op.pool().TensorType(element, std::nullopt);
  std::vector<Dim> kept(x.shape().begin(), x.shape().end() - count);
  kept.resize(x.rank(), Dim{1});
  return op.pool().TensorType(element, Shape(kept));
}

void LayerNormToGe(Op& op) {
  const bool has_statistics = op.Wanted(1) || op.Wanted(2);
  const Value x = has_statistics ? Widened(op, op.In(0)) : op.In(0);
  const int64_t count = CountFrom(x, op.Int("axis"));
  const int64_t axis = x.has_rank() ? x.rank() - count : -count;
  const ElementType stash = op.Element("stash_type");
  const auto [scale, bias] = FitBoth(op, op.In(1), op.Optional(2), x, count);
  const Type* const statistic = StatisticType(op, x, count, x.element());
  // LayerNorm gives the variance, and only V3 the inverse deviation.
  const Values results = op.GeN(
      op.Wanted(2) ? "LayerNormV3" : "LayerNorm", {x, scale.fused, bias.fused},
      {{"begin_norm_axis", axis}, {"begin_params_axis", axis}, {"epsilon", op.Float("epsilon")}},
      {x.type(), statistic, statistic});
  op.Return(Cast(op, Plus(op, Times(op, results[0], scale.rest), bias.rest), op.In(0).element()));
  for (const size_t i : {1, 2}) {
    if (op.Wanted(i)) op.Set(i, Cast(op, results[i], stash));
  }
}

// Sets the result, the mean and the spread.
void NormaliseLayer(Op& op, Value x, int64_t count, ElementType statistic) {
  const float epsilon = op.Float("epsilon");
  const Value gamma = op.Optional("gamma");
  const Value beta = op.Optional("beta");
  const Value input = gamma && gamma.element() != x.element() ? Widened(op, x) : x;
  const auto [scale, bias] = FitBoth(op, gamma, beta, input, count);
  const Value y = op.Onnx("LayerNormalization", {input, scale.fused, bias.fused},
                          {{"axis", -count}, {"epsilon", epsilon}});
  op.Return(Cast(op, Plus(op, Times(op, y, scale.rest), bias.rest), x.element()));
  if (!op.Wanted(1) && !op.Wanted(2)) return;
  const Moments moments = MomentsOf(op, x, Iota(-count, 0));
  SetStatistic(op, 1, moments.mean, statistic);
  SetStatistic(
      op, 2,
      op.type() == "LayerNorm" ? moments.variance : InverseDeviation(op, moments.variance, epsilon),
      statistic);
}

void LayerNormToOnnx(Op& op) {
  const Value x = op.In("x");
  // The parameters cover the last axes, so broadcasting puts them in place.
  op.Ignore({"begin_params_axis"});
  NormaliseLayer(op, x, CountFrom(x, op.Int("begin_norm_axis")), op.In("gamma").element());
}

void LayerNormV4ToOnnx(Op& op) {
  const Value x = op.In("x");
  const Value sizes = op.In("normalized_shape");
  const int64_t count = sizes.rank() == 0 ? 1 : sizes.size(0);
  Require(count > 0, "its normalized_shape is empty");
  const Value gamma = op.Optional("gamma");
  NormaliseLayer(op, x, CountFrom(x, -count), (gamma ? gamma : x).element());
}

int64_t CountCoveredByGamma(Op& op, Value x) {
  const int64_t rank = op.In("gamma").rank();
  Require(rank > 0, "its gamma has no axes");
  return CountFrom(x, -rank);
}

void AddLayerNormToOnnx(Op& op) {
  // Of mixed types, the sum has the wider.
  const bool is_mixed = op.In("x1").element() != op.In("x2").element();
  const Value first = is_mixed ? Widened(op, op.In("x1")) : op.In("x1");
  const Value sum = Plus(op, Plus(op, first, op.In("x2")), op.Optional("bias"));
  op.Ignore({"additional_output"});
  NormaliseLayer(op, sum, CountCoveredByGamma(op, sum), kFloat32);
  op.Set(3, sum);
}

void RmsNormToGe(Op& op) {
  const Value x = op.In(0);
  const int64_t count = CountFrom(x, op.Int("axis"));
  op.Ignore({"stash_type"});
  const ElementType result = op.In(1).element();
  const bool is_mixed = result != x.element();
  const Parameter scale = Fit(op, is_mixed ? Value() : op.In(1), 1, x, count);
  const Value y = op.GeN("RmsNorm", {x, scale.fused}, {{"epsilon", op.Float("epsilon")}},
                         {x.type(), StatisticType(op, x, count, kFloat32)})[0];
  const Value scaled = Times(op, Cast(op, y, result), is_mixed ? op.In(1) : scale.rest);
  op.Return(Cast(op, scaled, op.OutType()->element));
}

// Spelled out, since RMSNormalization needs opset 23 and does not give the inverse deviation.
void RmsNormToOnnx(Op& op) {
  const bool adds = op.type().ends_with("AddRmsNorm");
  const ElementType element = op.In(0).element();
  const Value x = Plus(op, Widened(op, op.In(0)), adds ? op.In(1) : Value());
  const Value squares =
      Reduced(op, "ReduceMean", Times(op, x, x), Iota(-CountCoveredByGamma(op, x), 0));
  const Value inverse = InverseDeviation(op, squares, op.Float("epsilon"));
  Value gamma = op.In("gamma");
  if (op.type() == "GemmaRmsNorm") gamma = WithNumber(op, "Add", Widened(op, gamma), 1);
  op.Return(Cast(op, Times(op, Times(op, x, inverse), gamma), element));
  SetStatistic(op, 1, inverse, kFloat32);
  if (adds && op.Wanted(2)) op.Set(2, Cast(op, x, element));
}

}  // namespace

void AddLayerNormalisationRules(Rules& rules) {
  using enum Evidence;
  constexpr std::string_view kSpelledOut = "ReduceMean and arithmetic";
  rules.FromOnnx("LayerNormalization", "LayerNorm, LayerNormV3", LayerNormToGe);
  rules.FromOnnx("RMSNormalization", "RmsNorm", RmsNormToGe, kInferred);
  rules.FromGe("LayerNorm", "LayerNormalization", LayerNormToOnnx);
  rules.FromGe("LayerNormV3", "LayerNormalization", LayerNormToOnnx);
  rules.FromGe("LayerNormV4", "LayerNormalization", LayerNormV4ToOnnx);
  rules.FromGe("AddLayerNorm", "Add, LayerNormalization", AddLayerNormToOnnx);
  rules.FromGe("InplaceAddLayerNorm", "Add, LayerNormalization", AddLayerNormToOnnx, kInferred);
  rules.FromGe("RmsNorm", kSpelledOut, RmsNormToOnnx);
  rules.FromGe("AddRmsNorm", kSpelledOut, RmsNormToOnnx);
  rules.FromGe("InplaceAddRmsNorm", kSpelledOut, RmsNormToOnnx, kInferred);
  rules.FromGe("GemmaRmsNorm", kSpelledOut, RmsNormToOnnx, kInferred);
}

}  // namespace graphport::ops
