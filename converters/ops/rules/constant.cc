#include "graphport/converters/ops/dense_tensors.h"
#include "graphport/converters/ops/idioms.h"
#include "graphport/converters/ops/rules.h"
#include "graphport/converters/ops/rules/formulas.h"
#include "graphport/converters/ops/rules/index_lists.h"

namespace graphport::ops {
namespace {

using enum ElementType;
using enum Evidence;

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
  const Value shape = ShapeOperand(op, "dims");
  const Value filler = op.In("value");
  const Tensor* const tensor = filler.element() != kString && ElementCount(*filler.type()) == 1
                                   ? filler.constant()
                                   : nullptr;
  if (tensor == nullptr) return op.Return(op.Onnx("Expand", {AsScalar(op, filler), shape}));
  const Tensor* const value =
      op.pool().NewTensor(op.pool().TensorType(filler.element(), IntSpan{1}), tensor->payload);
  op.Return(op.Onnx("ConstantOfShape", {shape}, {{"value", value}}));
}

void FillLike(Op& op, double number) {
  const Value x = op.In("x");
  op.Return(Filled(op, number, x.element(), ShapeOf(op, x)));
}

// Zeros serve whether or not it asks for them.
void EmptyToOnnx(Op& op) {
  op.Ignore({"init"});
  op.Return(Filled(op, 0, op.Element("dtype"), ShapeOperand(op, "shape")));
}

// Ones where the column is the row plus `offset`.
Value Diagonal(Op& op, Value rows, Value columns, int64_t offset, ElementType element) {
  const Value wanted = op.Onnx("Add", {Unsqueeze(op, CountTo(op, rows), {1}), op.Int64(offset)});
  return Cast(op, op.Onnx("Equal", {wanted, CountTo(op, columns)}), element);
}

void EyeLikeToGe(Op& op) {
  const Value x = op.In(0);
  op.Return(Diagonal(op, SizeAlong(op, x, 0), SizeAlong(op, x, 1), op.Int("k"),
                     op.Has("dtype") ? op.Element("dtype") : x.element()));
}

void EyeToOnnx(Op& op) {
  const int64_t rows = op.Int("num_rows");
  const int64_t columns = op.Int("num_columns") > 0 ? op.Int("num_columns") : rows;
  const Ints batch = op.IntList("batch_shape");
  const Value eye = Diagonal(op, op.Int64(rows), op.Int64(columns), 0, op.Element("dtype"));
  op.Return(batch.empty() ? eye : op.Onnx("Expand", {eye, op.Int64s(Concatenated(batch, {1, 1}))}));
}

// start + i * step, for `count` values of i.
Value Progression(Op& op, Value start, Value step, Value count) {
  const Value steps = Cast(op, CountTo(op, Cast(op, count, kInt64)), start.element());
  return op.Onnx("Add", {op.Onnx("Mul", {steps, step}), start});
}

// ONNX has no ranges of 16-bit floats.
ElementType RangeElement(ElementType element) {
  return IsFloat(element) ? WidenedForKernels(element) : element;
}

void RangeToOnnx(Op& op) {
  const ElementType element = op.In("start").element();
  const auto operand = [&](std::string_view port) {
    Require(op.In(port).element() == element, "its inputs differ in type");
    return Cast(op, AsScalar(op, op.In(port)), RangeElement(element));
  };
  const Value start = operand("start");
  const Value limit = operand("limit");
  const Value delta = operand("delta");
  if (!op.Bool("is_closed"))
    return op.Return(Cast(op, op.Onnx("Range", {start, limit, delta}), element));
  if (IsInteger(element)) {
    const Value beyond = op.Onnx("Add", {limit, op.Onnx("Sign", {delta})});
    return op.Return(op.Onnx("Range", {start, beyond, delta}));
  }
  const Value steps = op.Onnx("Floor", {op.Onnx("Div", {op.Onnx("Sub", {limit, start}), delta})});
  op.Return(Cast(op, Progression(op, start, delta, WithNumber(op, "Add", steps, 1)), element));
}

// Its input only helps the device's kernel, and gives the type.
void RangeDToOnnx(Op& op) {
  Values operands;
  for (const std::string_view name : {"start", "limit", "delta"})
    operands.push_back(op.Scalar(op.Float(name), RangeElement(op.In("x").element())));
  op.Return(Cast(op, op.Onnx("Range", operands), op.In("x").element()));
}

void LinSpaceToOnnx(Op& op) {
  const Value start = AsScalar(op, op.In("start"));
  const Value count = AsScalar(op, op.In("num"));
  Require(IsFloat(start.element()), "its bounds are not floats");
  const Value gaps =
      WithNumber(op, "Max", Cast(op, WithNumber(op, "Sub", count, 1), start.element()), 1);
  const Value span = op.Onnx("Sub", {AsScalar(op, op.In("stop")), start});
  op.Return(Progression(op, start, op.Onnx("Div", {span, gaps}), count));
}

}  // namespace

void AddConstantRules(Rules& rules) {
  rules.FromOnnx("Constant", "Const", [](Op& op) { op.Return(ReadConstant(op)); });
  rules.FromOnnx("ConstantOfShape", "Fill", ConstantOfShapeToGe);
  rules.FromOnnx("EyeLike", "Range, Equal and Cast", EyeLikeToGe);
  rules.FromOnnx("Range", "Range", [](Op& op) { op.ReturnGe("Range", op.Inputs()); });

  for (const std::string_view type : {"Fill", "FillD"})
    rules.FromGe(type, "ConstantOfShape, Expand", FillToOnnx);
  rules.FromGe("ZerosLike", "ConstantOfShape", [](Op& op) { FillLike(op, 0); }, kInferred);
  rules.FromGe("OnesLike", "ConstantOfShape", [](Op& op) { FillLike(op, 1); }, kInferred);
  rules.FromGe(
      "Fills", "ConstantOfShape", [](Op& op) { FillLike(op, op.Float("value")); }, kInferred);
  rules.FromGe("Empty", "ConstantOfShape", EmptyToOnnx, kInferred);
  rules.FromGe("Eye", "Range, Equal and Cast", EyeToOnnx, kInferred);
  rules.FromGe("Range", "Range", RangeToOnnx);
  rules.FromGe("RangeD", "Range", RangeDToOnnx);
  rules.FromGe("LinSpace", "Range, Mul and Add", LinSpaceToOnnx, kInferred);
}

}  // namespace graphport::ops
