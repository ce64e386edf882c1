#include "graphport/converters/ops/rules/normalisation.h"

#include "graphport/converters/ops/idioms.h"
#include "graphport/converters/ops/rules/formulas.h"
#include "graphport/converters/ops/rules/index_lists.h"
#include "graphport/converters/ops/rules/windows.h"

namespace graphport::ops {
namespace {

void InstanceNormToGe(Op& op) {
  const Value x = op.In(0);
  const std::string_view layout =
      x.rank() == 4 || x.rank() == 5 ? ChannelsFirst(x.rank() - 2) : "ND";
  std::vector<Dim> kept = {x.dim(0), x.dim(1)};
  kept.resize(x.rank(), Dim{1});
  const Type* const statistic = op.pool().TensorType(x.element(), Shape(kept));
  op.Return(op.GeN("InstanceNorm", {x.As(layout), op.In(1), op.In(2)},
                   {{"epsilon", op.Float("epsilon")}, {"data_format", layout}},
                   {op.WithLayout(op.OutType(), layout), statistic, statistic})[0]);
}

// The descriptor decides. The attribute is often a stale default, which fits only rank 5.
int64_t InstanceChannelAxis(Op& op, Value x) {
  const std::string_view declared = op.Has("data_format") ? op.String("data_format") : "ND";
  if (x.layout() != "ND") return ChannelAxis(x.layout());
  if (declared.size() != x.rank()) return 1;
  Require(declared != "NDHWC", "its input has no layout to confirm its data_format");
  return ChannelAxis(declared);
}

void InstanceNormToOnnx(Op& op) {
  const Value x = op.In("x");
  const int64_t channel = InstanceChannelAxis(op, x);
  const Value y =
      op.Onnx("InstanceNormalization",
              {ToChannelsFirst(op, x, channel), Cast(op, Flat(op, op.In("gamma")), x.element()),
               Cast(op, Flat(op, op.In("beta")), x.element())},
              {{"epsilon", op.Float("epsilon")}});
  op.Return(FromChannelsFirst(op, y, channel));
  if (!op.Wanted(1) && !op.Wanted(2)) return;
  const Moments moments =
      MomentsOf(op, x, channel == 1 ? Iota(2, x.rank()) : Iota(1, x.rank() - 1));
  SetStatistic(op, 1, moments.mean, x.element());
  SetStatistic(op, 2, moments.variance, x.element());
}

void GroupNormToGe(Op& op) {
  const Value x = op.In(0);
  const int64_t groups = op.Int("num_groups");
  Require(groups > 0, "its num_groups must be positive");
  op.Ignore({"stash_type"});
  // Before opset 21 there is a scale and a bias for each group.
  const auto per_channel = [&](Value value) {
    if (op.opset() >= 21) return value;
    const Value size = Over(op, SizeAlong(op, x, 1), op.Int64(groups));
    return op.Onnx("Gather", {value, Over(op, Positions(op, x, 1), size)});
  };
  const Type* const statistic = op.pool().TensorType(x.element(), Shape({x.dim(0), Dim{groups}}));
  op.Return(op.GeN("GroupNorm", {x, per_channel(op.In(1)), per_channel(op.In(2))},
                   {{"num_groups", groups}, {"eps", op.Float("epsilon")}},
                   {x.type(), statistic, statistic})[0]);
}

// The channels are axis 1, whatever data_format says.
void GroupNormToOnnx(Op& op) {
  const Value x = op.In("x");
  const int64_t groups = op.Int("num_groups");
  Require(groups > 0 && (!x.dim(1).known() || x.size(1) % groups == 0),
          "its num_groups does not divide its channels");
  op.Ignore({"data_format", "is_training"});
  const Moments moments = MomentsOf(op, Reshape(op, x, {0, groups, -1}), {2});
  const Value inverse = InverseDeviation(op, moments.variance, op.Float("eps"));
  Value y = ReshapeLike(op, Times(op, moments.centred, inverse), x);
  y = Times(op, y, AlignedAt(op, Flat(op, op.Optional("gamma")), x, 1));
  y = Plus(op, y, AlignedAt(op, Flat(op, op.Optional("beta")), x, 1));
  if (op.type() == "GroupNormSilu" && op.Bool("activate_silu")) y = Silu(op, y);
  op.Return(Cast(op, y, x.element()));
  const Value spread = op.type() == "GroupNorm" ? moments.variance : inverse;
  if (op.Wanted(1)) SetStatistic(op, 1, Squeeze(op, moments.mean, {2}), x.element());
  if (op.Wanted(2)) SetStatistic(op, 2, Squeeze(op, spread, {2}), x.element());
}

void MeanVarianceToGe(Op& op) {
  const Value x = op.In(0);
  Ints axes = op.IntList("axes");
  for (int64_t& axis : axes) axis = x.Axis(axis);
  op.ReturnGe("MVNV2", {x}, {{"axes", axes.empty() ? Iota(0, x.rank()) : axes}});
}

// Here epsilon is added to the deviation, not to the variance.
void MeanVarianceToOnnx(Op& op) {
  const Value x = op.In(0);
  const bool is_caffe = op.type() == "MVN";
  Require(!is_caffe || ChannelAxis(x.layout()) == 1, "its channels must come first");
  const Moments moments = MomentsOf(
      op, x, is_caffe ? Iota(op.Bool("across_channels") ? 1 : 2, x.rank()) : op.IntList("axes"));
  const float epsilon = op.Float("eps");
  Value y = moments.centred;
  if (!is_caffe || op.Bool("normalize_variance"))
    y = Over(op, y, WithNumber(op, "Add", op.Onnx("Sqrt", {moments.variance}), epsilon));
  op.Return(Cast(op, y, x.element()));
}

void LpNormalizationToGe(Op& op) {
  const Value x = op.In(0);
  const int64_t axis = x.Axis(op.Int("axis"));
  const int64_t p = op.Int("p");
  Require(p == 1 || p == 2, "its p must be 1 or 2");
  std::vector<Dim> kept(x.shape().begin(), x.shape().end());
  kept[axis] = Dim{1};
  const Value norm =
      op.Ge("LpNormV2", {x}, {{"p", p}, {"axes", Ints{axis}}, {"keepdim", true}, {"epsilon", 0}},
            op.pool().TensorType(x.element(), Shape(kept)));
  // A vector of zeros stays so.
  op.Return(Over(op, x, ZeroReplaced(op, norm, 1)));
}

void L2NormalizeToOnnx(Op& op) {
  const Value x = Widened(op, op.In(0));
  const Value squares = Reduced(op, "ReduceSumSquare", x, op.IntList("axis"));
  const Value norm = op.Onnx("Sqrt", {WithNumber(op, "Max", squares, op.Float("eps"))});
  op.Return(Cast(op, Over(op, x, norm), op.In(0).element()));
}

// Over `size` channels, of which the extra one of an even size comes after the centre.
Value WindowSums(Op& op, Value value, int64_t size) {
  constexpr int64_t kLargestWindow = 256;
  Require(size <= kLargestWindow, "its window is too large to spell out");
  Ints pads(2 * value.rank());
  pads[value.Axis(1)] = (size - 1) / 2;
  pads[value.rank() + 1] = size / 2;
  const Value padded = op.Onnx("Pad", {value, op.Int64s(pads)});
  Value sum = Slice(op, padded, 1, size - 1, INT32_MAX);
  for (int64_t i = 0; i < size - 1; ++i) sum = Plus(op, sum, Slice(op, padded, 1, i, i + 1 - size));
  return sum;
}

void LrnToGe(Op& op) {
  const Value x = op.In(0);
  const int64_t size = op.Int("size");
  Require(size > 0, "its size must be positive");
  const double alpha = op.Float("alpha") / static_cast<double>(size);
  const float beta = op.Float("beta");
  const float bias = op.Float("bias");
  if (size % 2 == 1 && x.rank() == 4) {
    return op.ReturnGe(
        "LRN", {x.As("NCHW")},
        {{"depth_radius", size / 2}, {"alpha", alpha}, {"beta", beta}, {"bias", bias}}, "NCHW");
  }
  const Value wide = Widened(op, x);
  const Value sums = WindowSums(op, Times(op, wide, wide), size);
  const Value base = WithNumber(op, "Add", Scaled(op, sums, alpha), bias);
  op.Return(Cast(op, Over(op, wide, WithNumber(op, "Pow", base, beta)), x.element()));
}

void LrnToOnnx(Op& op) {
  const std::string_view layout = LayoutOr(op.In(0), "NCHW");
  const int64_t radius = op.Int("depth_radius");
  Require(radius >= 0 && radius < INT32_MAX, "its depth_radius is out of range");
  const int64_t size = (2 * radius) + 1;
  const Value y = op.Onnx("LRN", {Relayout(op, op.In(0), layout, "NCHW")},
                          {{"size", size},
                           {"alpha", op.Float("alpha") * static_cast<double>(size)},
                           {"beta", op.Float("beta")},
                           {"bias", op.Float("bias")}});
  op.Return(Relayout(op, y, "NCHW", layout));
}

}  // namespace

Moments MomentsOf(Builder& builder, Value x, const Ints& axes) {
  x = Widened(builder, x);
  const Value mean = Reduced(builder, "ReduceMean", x, axes);
  const Value centred = Minus(builder, x, mean);
  return {mean, centred, Reduced(builder, "ReduceMean", Times(builder, centred, centred), axes)};
}

Value InverseDeviation(Builder& builder, Value variance, float epsilon) {
  return builder.Onnx("Reciprocal",
                      {builder.Onnx("Sqrt", {WithNumber(builder, "Add", variance, epsilon)})});
}

void SetStatistic(Op& op, size_t output, Value value, ElementType otherwise) {
  if (!op.Wanted(output)) return;
  value = CastAsDescribed(op, output, value, otherwise);
  const Type* const described = DescribedRank(op, output) > 0 ? op.OutType(output) : value.type();
  if (value.is_static() && described->shape != value.shape() &&
      ElementCount(*described) == ElementCount(*value.type())) {
    Ints sizes;
    for (const Dim& dim : described->shape.value_or(Shape())) sizes.push_back(dim.size);
    value = Reshape(op, value, sizes);
  }
  op.Set(output, value);
}

Value ToChannelsFirst(Builder& builder, Value x, int64_t channel_axis) {
  if (channel_axis == 1 || x.rank() < 3) return x;
  return Transpose(builder, x, Concatenated({0, x.rank() - 1}, Iota(1, x.rank() - 1)));
}

Value FromChannelsFirst(Builder& builder, Value x, int64_t channel_axis) {
  if (channel_axis == 1 || x.rank() < 3) return x;
  return Transpose(builder, x, Concatenated(Concatenated({0}, Iota(2, x.rank())), {1}));
}

void AddNormalisationRules(Rules& rules) {
  AddBatchNormalisationRules(rules);
  AddLayerNormalisationRules(rules);
  AddSoftmaxRules(rules);
  rules.FromOnnx("InstanceNormalization", "InstanceNorm", InstanceNormToGe);
  rules.FromOnnx("GroupNormalization", "GroupNorm", GroupNormToGe, Evidence::kInferred);
  rules.FromOnnx("MeanVarianceNormalization", "MVNV2", MeanVarianceToGe);
  rules.FromOnnx("LpNormalization", "LpNormV2, RealDiv", LpNormalizationToGe);
  rules.FromOnnx("LRN", "LRN, or arithmetic", LrnToGe);
  rules.FromGe("InstanceNorm", "InstanceNormalization", InstanceNormToOnnx);
  for (const std::string_view type : {"GroupNorm", "GroupNormV2", "GroupNormSilu"})
    rules.FromGe(type, "ReduceMean and arithmetic", GroupNormToOnnx);
  for (const std::string_view type : {"MVN", "MVNV2"})
    rules.FromGe(type, "ReduceMean and arithmetic", MeanVarianceToOnnx, Evidence::kInferred);
  rules.FromGe("L2Normalize", "ReduceSumSquare and arithmetic", L2NormalizeToOnnx);
  rules.FromGe("LRN", "LRN", LrnToOnnx);
}

}  // namespace graphport::ops
