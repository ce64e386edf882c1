#include <algorithm>

#include "graphport/converters/ops/idioms.h"
#include "graphport/converters/ops/rules/index_lists.h"
#include "graphport/converters/ops/rules/normalisation.h"

namespace graphport::ops {
namespace {

// Before opset 13 the operator acts on all the axes from `axis` on, as one.
void SoftmaxToGe(Op& op) {
  const Value x = op.In(0);
  const int64_t axis = op.Int("axis");
  const bool is_joint = op.opset() < 13 && axis != -1;
  if (is_joint && !x.has_rank()) {
    const Value rows = op.Onnx("Flatten", {x}, {{"axis", axis}});
    return op.Return(ReshapeLike(op, op.Onnx(op.type(), {rows}), x));
  }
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
  x = Transpose(op, x, order);
  const Value y = op.Onnx(type, {op.Onnx("Flatten", {x}, {{"axis", kept}})}, {{"axis", 1}});
  op.Return(Transpose(op, ReshapeLike(op, y, x), UndoPermutation(order)));
}

void HardmaxToGe(Op& op) {
  const Value x = op.In(0);
  const int64_t axis = op.Int("axis");
  if (op.opset() >= 13 || axis == -1 || (x.has_rank() && axis == x.rank() - 1))
    return op.ReturnGe("HardMax", {x}, {{"axis", axis}});
  op.Return(ReshapeLike(op, op.Onnx("Hardmax", {op.Onnx("Flatten", {x}, {{"axis", axis}})}), x));
}

}  // namespace

void AddSoftmaxRules(Rules& rules) {
  rules.FromOnnx("Softmax", "SoftmaxV2", SoftmaxToGe);
  rules.FromOnnx("LogSoftmax", "LogSoftmaxV2", SoftmaxToGe);
  rules.FromOnnx("Hardmax", "HardMax", HardmaxToGe);
  rules.FromGe("SoftmaxV2", "Softmax", SoftmaxToOnnx);
  rules.FromGe("LogSoftmaxV2", "LogSoftmax", SoftmaxToOnnx);
  rules.SameFromGe("Hardmax", "HardMax", {{"axis", "axis"}});
}

}  // namespace graphport::ops
