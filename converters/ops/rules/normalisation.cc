#include <algorithm>

#include "graphport/converters/ops/idioms.h"
#include "graphport/converters/ops/rules.h"
#include "graphport/converters/ops/rules/windows.h"

namespace graphport::ops {
namespace {

void BatchNormToGe(Op& op) {
  const Value x = op.In(0);
  Require(op.output_count() == 1 && !op.Bool("training_mode") &&
              (op.opset() >= 7 || op.Bool("is_test")),
          "only inference is supported");
  op.Ignore({"momentum"});
  if (x.rank() != 4 && x.rank() != 5) {
    // GE's operator takes only images.
    Require(x.rank() >= 2 && x.rank() < 4, "GE's BatchNorm does not take rank ", x.rank());
    Values inputs = op.Inputs();
    inputs[0] = Unsqueeze(op, x, Iota(x.rank(), 4));
    const Value y = op.Onnx("BatchNormalization", inputs, {{"epsilon", op.Float("epsilon")}});
    return op.Return(Squeeze(op, y, Iota(x.rank(), 4)));
  }
  const std::string_view layout = ChannelsFirst(x.rank() - 2);
  Types results(6, op.In(1).type());
  results[0] = op.WithLayout(op.OutType(), layout);
  op.Return(
      op.GeN("BatchNorm", {x.As(layout), op.In(1), op.In(2), op.In(3), op.In(4)},
             {{"epsilon", op.Float("epsilon")}, {"is_training", false}, {"data_format", layout}},
             results)[0]);
}

void BatchNormToOnnx(Op& op) {
  Require(!op.Bool("is_training"), "only inference is supported");
  op.Ignore({"exponential_avg_factor"});
  const std::string_view layout = DeclaredLayout(op, op.In("x"));
  const std::string_view standard = ChannelsFirst(layout.size() - 2);
  const Values inputs = {Relayout(op, op.In("x"), layout, standard), op.In("scale"),
                         op.In("offset"), op.In("mean"), op.In("variance")};
  op.Return(Relayout(op, op.Onnx("BatchNormalization", inputs, {{"epsilon", op.Float("epsilon")}}),
                     standard, layout));
}

void LrnToGe(Op& op) {
  const int64_t size = op.Int("size");
  Require(size > 0 && size % 2 == 1, "GE's LRN has no window of even size");
  Require(op.In(0).rank() == 4, "GE's LRN takes only rank 4");
  op.ReturnGe("LRN", {op.In(0).As("NCHW")},
              {{"depth_radius", size / 2},
               {"alpha", op.Float("alpha") / static_cast<double>(size)},
               {"beta", op.Float("beta")},
               {"bias", op.Float("bias")}},
              "NCHW");
}

void LrnToOnnx(Op& op) {
  const std::string_view layout = op.In(0).layout() == "ND" ? "NCHW" : op.In(0).layout();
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

// Before opset 13 the operator acts on all the axes from `axis` on, as one.
void SoftmaxToGe(Op& op) {
  const Value x = op.In(0);
  const int64_t axis = op.Int("axis");
  const bool is_joint = op.opset() < 13 && axis != -1;
  op.ReturnGe(absl::StrCat(op.type(), "V2"), {x},
              {{"axes", is_joint ? Iota(x.Axis(axis), x.rank()) : Ints{axis}}});
}

void SoftmaxToOnnx(Op& op) {
  const std::string_view type = op.type() == "SoftmaxV2" ? "Softmax" : "LogSoftmax";
  Value x = op.In(0);
  if (op.type() == "SoftmaxV2" && op.Bool("half_to_float")) x = Cast(op, x, ElementType::kFloat32);
  Ints axes = op.IntList("axes");
  op.Ignore({"need_fusion"});
  if (op.Has("need_fusion")) axes = Iota(x.Axis(axes[0]), x.rank());
  Require(!axes.empty(), "it has no axes");
  if (axes.size() == 1) return op.Return(op.Onnx(type, {x}, {{"axis", axes[0]}}));
  for (int64_t& axis : axes) axis = x.Axis(axis);
  // The joint axes go last, and are merged.
  Ints order = Iota(0, x.rank());
  const auto joint = std::ranges::stable_partition(
      order, [&](int64_t axis) { return std::ranges::count(axes, axis) == 0; });
  const int64_t kept = joint.begin() - order.begin();
  Ints inverse(order.size());
  for (size_t i = 0; i < order.size(); ++i) inverse[order[i]] = static_cast<int64_t>(i);
  x = Transpose(op, x, order);
  const Value y = op.Onnx(type, {op.Onnx("Flatten", {x}, {{"axis", kept}})}, {{"axis", 1}});
  op.Return(Transpose(op, ReshapeLike(op, y, x), inverse));
}

}  // namespace

void AddNormalisationRules(Rules& rules) {
  rules.FromOnnx("BatchNormalization", "BatchNorm", BatchNormToGe);
  rules.FromOnnx("LRN", "LRN", LrnToGe);
  rules.FromOnnx("Softmax", "SoftmaxV2", SoftmaxToGe);
  rules.FromOnnx("LogSoftmax", "LogSoftmaxV2", SoftmaxToGe);
  rules.FromGe("BatchNorm", "BatchNormalization", BatchNormToOnnx);
  rules.FromGe("LRN", "LRN", LrnToOnnx);
  rules.FromGe("SoftmaxV2", "Softmax", SoftmaxToOnnx);
  rules.FromGe("LogSoftmaxV2", "LogSoftmax", SoftmaxToOnnx);
}

}  // namespace graphport::ops
