#include "graphport/converters/ops/dense_tensors.h"
#include "graphport/converters/ops/idioms.h"
#include "graphport/converters/ops/rules.h"

namespace graphport::ops {
namespace {

using enum ElementType;

Value Strings(Op& op, StringSpan strings, const Ints& sizes) {
  const Payload payload{.form = Payload::Form::kStrings, .strings = op.pool().CopyArray(strings)};
  return op.Constant(op.pool().NewTensor(op.pool().TensorType(kString, sizes), payload));
}

Value ReadConstant(Op& op) {
  if (op.Has("value_int")) return op.Int64(op.Int("value_int"));
  if (op.Has("value_ints")) return op.Int64s(op.IntList("value_ints"));
  if (op.Has("value_float")) return op.Scalar(op.Float("value_float"), kFloat32);
  if (op.Has("value_string")) return Strings(op, {op.String("value_string")}, {});
  if (op.Has("value_floats")) {
    const Floats floats = op.FloatList("value_floats");
    return op.Constant(Numbers(floats.begin(), floats.end()), kFloat32, {std::ssize(floats)});
  }
  if (op.Has("value_strings")) {
    const List<std::string_view> strings = op.StringList("value_strings");
    return Strings(op, strings, {std::ssize(strings)});
  }
  const Attribute& value = op.Read(op.Has("sparse_value") ? "sparse_value" : "value");
  if (const auto sparse = value.As<const SparseTensor*>())
    return op.Constant(Densify(**sparse, op.pool()));
  if (const auto tensor = value.As<const Tensor*>()) return op.Constant(*tensor);
  Refuse("its value is not a tensor");
}

void ConstantOfShapeToGe(Op& op) {
  const Value filler = op.Has("value") ? AsScalar(op, ReadConstant(op)) : op.Scalar(0, kFloat32);
  op.ReturnGe("Fill", {op.In(0), filler});
}

void FillToOnnx(Op& op) {
  const Value shape = AsInt64List(op, op.In("dims"));
  const Value filler = op.In("value");
  const Tensor* const tensor = filler.element() != kString && ElementCount(*filler.type()) == 1
                                   ? filler.constant()
                                   : nullptr;
  if (tensor == nullptr) return op.Return(op.Onnx("Expand", {AsScalar(op, filler), shape}));
  const Tensor* const value =
      op.pool().NewTensor(op.pool().TensorType(filler.element(), IntSpan{1}), tensor->payload);
  op.Return(op.Onnx("ConstantOfShape", {shape}, {{"value", value}}));
}

}  // namespace

void AddConstantRules(Rules& rules) {
  rules.FromOnnx("Constant", "Const", [](Op& op) { op.Return(ReadConstant(op)); });
  rules.FromOnnx("ConstantOfShape", "Fill", ConstantOfShapeToGe);
  rules.FromGe("Fill", "ConstantOfShape", FillToOnnx);
}

}  // namespace graphport::ops
