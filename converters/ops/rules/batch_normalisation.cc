#include <algorithm>

#include "graphport/converters/ops/idioms.h"
#include "graphport/converters/ops/rules/formulas.h"
#include "graphport/converters/ops/rules/index_lists.h"
#include "graphport/converters/ops/rules/normalisation.h"
#include "graphport/converters/ops/rules/windows.h"

namespace graphport::ops {
namespace {

struct Statistics {
  Value mean;
  Value variance;
};

Ints AxesBesides(Value x, int64_t channel_axis) {
  Ints axes = Iota(0, x.rank());
  std::erase(axes, x.Axis(channel_axis));
  return axes;
}

Statistics BatchStatistics(Op& op, Value x, int64_t channel_axis) {
  const Ints axes = AxesBesides(x, channel_axis);
  const Moments moments = MomentsOf(op, x, axes);
  return {Squeeze(op, moments.mean, axes), Squeeze(op, moments.variance, axes)};
}

Value MovingAverage(Op& op, Value old, Value batch, double batch_share) {
  return Plus(op, Scaled(op, old, 1 - batch_share), Scaled(op, batch, batch_share));
}

// GE's operator takes only images. Without statistics it uses the batch's.
Value GeBatchNorm(Op& op, Value x, Value scale, Value offset, const Statistics& statistics) {
  if (x.rank() != 4 && x.rank() != 5) {
    const Ints added = Iota(x.rank(), 4);
    const Value image = added.empty() ? Reshape(op, x, {0, 0, 0, -1}) : Unsqueeze(op, x, added);
    const Value y = GeBatchNorm(op, image, scale, offset, statistics);
    return added.empty() ? ReshapeLike(op, y, x) : Squeeze(op, y, added);
  }
  const std::string_view layout = ChannelsFirst(x.rank() - 2);
  Types results(6, scale.type());
  results[0] = op.WithLayout(x.type(), layout);
  return op.GeN("BatchNorm", {x.As(layout), scale, offset, statistics.mean, statistics.variance},
                {{"epsilon", op.Float("epsilon")},
                 {"is_training", !statistics.mean},
                 {"data_format", layout}},
                results)[0];
}

void BatchNormToGe(Op& op) {
  const Value x = op.In(0);
  const Statistics stored = {op.In(3), op.In(4)};
  const bool is_training = op.opset() >= 14 ? op.Bool("training_mode") : op.output_count() > 1;
  Require(op.opset() >= 7 || op.Bool("is_test") != is_training,
          "its is_test does not fit its outputs");
  const float momentum = op.Float("momentum");
  if (!is_training && op.Has("spatial") && !op.Bool("spatial")) {
    // The parameters have a value for each element of a sample.
    const Value inverse = InverseDeviation(op, stored.variance, op.Float("epsilon"));
    const Value centred = Minus(op, x, AlignedAt(op, stored.mean, x, 1));
    const Value scaled = Times(op, centred, AlignedAt(op, Times(op, inverse, op.In(1)), x, 1));
    return op.Return(Plus(op, scaled, AlignedAt(op, op.In(2), x, 1)));
  }
  op.Return(GeBatchNorm(op, x, op.In(1), op.In(2), is_training ? Statistics() : stored));
  if (!is_training || (!op.Wanted(1) && !op.Wanted(2))) return;
  // GE's own running variance may have Bessel's correction.
  const Statistics batch = BatchStatistics(op, x.rank() == 1 ? Unsqueeze(op, x, {1}) : x, 1);
  op.Set(1, MovingAverage(op, stored.mean, batch.mean, 1.0 - momentum));
  op.Set(2, MovingAverage(op, stored.variance, batch.variance, 1.0 - momentum));
}

// The scale and the offset may be omitted.
Value OnnxBatchNorm(Op& op, int64_t channel_axis, Value scale, Value offset,
                    const Statistics& statistics) {
  const Value x = op.In(0);
  const Value mean = Flat(op, statistics.mean);
  Values inputs = {ToChannelsFirst(op, x, channel_axis),
                   scale ? Flat(op, scale) : Filled(op, 1, mean.element(), ShapeOf(op, mean)),
                   offset ? Flat(op, offset) : Filled(op, 0, mean.element(), ShapeOf(op, mean)),
                   mean, Flat(op, statistics.variance)};
  // ONNX Runtime has no kernels for mixed types.
  if (std::ranges::count(inputs, x.element(), &Value::element) != inputs.size()) {
    const Value wide = inputs[0] = Widened(op, inputs[0]);
    for (Value& input : inputs) input = Cast(op, input, wide.element());
  }
  const Value y = op.Onnx("BatchNormalization", inputs, {{"epsilon", op.Float("epsilon")}});
  return FromChannelsFirst(op, Cast(op, y, x.element()), channel_axis);
}

// Inputs go by position, since the variants name them differently.
void BatchNormToOnnx(Op& op) {
  const Value x = op.In(0);
  const int64_t channel = ChannelAxis(DeclaredLayout(op, x));
  const Value scale = op.In(1);
  const Statistics stored = {op.Optional(3), op.Optional(4)};
  const bool has_factor = op.type() == "BatchNorm" || op.type() == "FusedBatchNormV2";
  const float factor = has_factor ? op.Float("exponential_avg_factor") : 1;
  if (!op.Bool("is_training"))
    return op.Return(OnnxBatchNorm(op, channel, scale, op.In(2), {op.In(3), op.In(4)}));
  const Statistics batch = BatchStatistics(op, x, channel);
  op.Return(OnnxBatchNorm(op, channel, scale, op.In(2), batch));
  Require(!op.Wanted(2), "whether its batch_variance has Bessel's correction is not documented");
  if (!op.Wanted(1)) return;
  SetStatistic(op, 1, factor == 1 ? batch.mean : MovingAverage(op, stored.mean, batch.mean, factor),
               scale.element());
}

void InferToOnnx(Op& op) {
  op.Return(OnnxBatchNorm(op, ChannelAxis(op.In("x").layout()), op.In("scale"), op.In("offset"),
                          {op.In("mean"), op.In("variance")}));
}

// Caffe stores the statistics multiplied by `momentum`.
void InferenceToOnnx(Op& op) {
  const Value momentum = Flat(op, op.In("momentum"));
  Statistics statistics = {op.In("mean"), op.In("variance")};
  if (momentum.KnownNumbers() != Numbers{1}) {
    const Value factor =
        Replaced(op, op.Onnx("Reciprocal", {momentum}), WithNumber(op, "Equal", momentum, 0), 0);
    statistics = {Times(op, statistics.mean, factor), Times(op, statistics.variance, factor)};
  }
  op.Return(OnnxBatchNorm(op, ChannelAxis(op.In("x").layout()), op.Optional("scale"),
                          op.Optional("offset"), statistics));
}

// The constants are folded already: `mean` is negated, and `variance` is the inverse deviation.
void FoldedInferenceToOnnx(Op& op) {
  const Value x = op.In("x");
  op.Ignore({"momentum", "epsilon"});
  const auto operand = [&](Value value) {
    return AlignedAt(op, Flat(op, value), x, ChannelAxis(x.layout()));
  };
  const Value y = Times(op, Plus(op, x, operand(op.In("mean"))), operand(op.In("variance")));
  op.Return(Plus(op, Times(op, y, operand(op.Optional("scale"))), operand(op.Optional("b"))));
}

void TrainingReduceToOnnx(Op& op) {
  const Value x = Widened(op, op.In("x"));
  const Value axes = op.Int64s(AxesBesides(x, ChannelAxis(op.In("x").layout())));
  SetStatistic(op, 0, op.Onnx("ReduceSum", {x, axes}, {{"keepdims", 0}}), x.element());
  SetStatistic(op, 1, op.Onnx("ReduceSumSquare", {x, axes}, {{"keepdims", 0}}), x.element());
}

void TrainingUpdateToOnnx(Op& op) {
  const Value x = op.In("x");
  const int64_t channel = ChannelAxis(x.layout());
  const Value count = Over(op, op.Onnx("Size", {x}), SizeAlong(op, x, channel));
  const Value mean = Over(op, Flat(op, op.In("sum")), count);
  const Value variance =
      Minus(op, Over(op, Flat(op, op.In("square_sum")), count), Times(op, mean, mean));
  op.Return(OnnxBatchNorm(op, channel, op.In("scale"), op.In("offset"), {mean, variance}));
  const bool has_averages = op.type() == "BNTrainingUpdate";
  SetStatistic(op, has_averages ? 3 : 1, mean, mean.element());
  if (!has_averages) return;
  // The variances that it gives are left out, since they may have Bessel's correction.
  op.In("variance");
  const Value old = op.In("mean");
  const float factor = op.Float("factor");
  if (op.Wanted(1)) op.Set(1, MovingAverage(op, old, ReshapeLike(op, mean, old), factor));
}

}  // namespace

void AddBatchNormalisationRules(Rules& rules) {
  using enum Evidence;
  rules.FromOnnx("BatchNormalization", "BatchNorm", BatchNormToGe);
  for (const std::string_view type : {"BatchNorm", "FusedBatchNormV2"})
    rules.FromGe(type, "BatchNormalization", BatchNormToOnnx);
  for (const std::string_view type : {"BatchNorm3D", "BatchNormExt2"})
    rules.FromGe(type, "BatchNormalization", BatchNormToOnnx, kInferred);
  rules.FromGe("BNInfer", "BatchNormalization", InferToOnnx);
  rules.FromGe("BNInference", "BatchNormalization", InferenceToOnnx, kInferred);
  rules.FromGe("BNInferenceD", "Add, Mul", FoldedInferenceToOnnx);
  rules.FromGe("BNTrainingReduce", "ReduceSum, ReduceSumSquare", TrainingReduceToOnnx, kInferred);
  for (const std::string_view type :
       {"BNTrainingUpdate", "BNTrainingUpdateV2", "BNTrainingUpdateV3"})
    rules.FromGe(type, "BatchNormalization", TrainingUpdateToOnnx, kInferred);
}

}  // namespace graphport::ops
