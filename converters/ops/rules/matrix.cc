#include "graphport/converters/ops/idioms.h"
#include "graphport/converters/ops/rules.h"
#include "graphport/converters/ops/rules/formulas.h"
#include "graphport/converters/ops/rules/windows.h"

namespace graphport::ops {
namespace {

using enum ElementType;

bool IsVector(Value value) { return value.has_rank() && value.rank() == 1; }

// Vectors become matrices, since not every release of GE takes them.
void MatMulToGe(Op& op) {
  const Value a = op.In(0);
  const Value b = op.In(1);
  if (!IsVector(a) && !IsVector(b)) return op.ReturnGe("BatchMatMulV2", {a, b});
  const bool is_row = IsVector(a);
  const Value product = is_row ? op.Onnx("MatMul", {Unsqueeze(op, a, {0}), b})
                               : op.Onnx("MatMul", {a, Unsqueeze(op, b, {1})});
  op.Return(Squeeze(op, product, {is_row && !IsVector(b) ? -2 : -1}));
}

void MatMulIntegerToGe(Op& op) {
  const Value a = op.In(0);
  const Value b = op.In(1);
  Value a_zero = op.Optional(2);
  const Value b_zero = op.Optional(3);
  if (a.element() == kInt8 && b.element() == kInt8 && !a_zero && !b_zero && !IsVector(a) &&
      !IsVector(b))
    return op.ReturnGe("BatchMatMulV2", {a, b});
  if (a_zero && a_zero.rank() == 1 && !IsVector(a)) a_zero = Unsqueeze(op, a_zero, {1});
  op.Return(op.Onnx(
      "MatMul", {Minus(op, Cast(op, a, kInt32), a_zero), Minus(op, Cast(op, b, kInt32), b_zero)}));
}

void GemmToGe(Op& op) {
  const float alpha = op.Float("alpha");
  const float beta = op.Float("beta");
  op.Ignore({"broadcast"});
  Value addend = op.Optional(2);
  // As in BLAS, a factor of 0 means that C is not read.
  if (beta == 0) addend = {};
  const bool is_bias = addend && alpha == 1 && beta == 1 && IsVector(addend) &&
                       addend.dim(0).known() && op.OutType()->shape &&
                       addend.dim(0) == op.OutType()->shape->back();
  const Value product = op.Ge(
      "MatMulV2", {op.In(0), op.In(1), is_bias ? addend : Value()},
      {{"transpose_x1", op.Bool("transA")}, {"transpose_x2", op.Bool("transB")}}, op.OutType());
  const Value scaled = Scaled(op, product, alpha);
  op.Return(addend && !is_bias ? Plus(op, scaled, Scaled(op, addend, beta)) : scaled);
}

// Products of 8-bit integers are int32.
Value Product(Op& op, Value a, Value b) {
  return op.Onnx(IsInteger(a.element()) && BitWidth(a.element()) == 8 ? "MatMulInteger" : "MatMul",
                 {a, b});
}

Value MatrixProduct(Op& op, Value a, bool transposes_a, Value b, bool transposes_b, Value bias) {
  if (bias && IsFloat(a.element())) {
    return op.Onnx("Gemm", {a, b, Cast(op, bias, a.element())},
                   {{"transA", transposes_a}, {"transB", transposes_b}});
  }
  return Plus(op,
              Product(op, transposes_a ? Transpose(op, a, {1, 0}) : a,
                      transposes_b ? Transpose(op, b, {1, 0}) : b),
              bias);
}

void MatMulToOnnx(Op& op) {
  op.Ignore({"opImplMode"});
  op.Return(MatrixProduct(op, op.In("x1"), op.Bool("transpose_x1"), op.In("x2"),
                          op.Bool("transpose_x2"), op.Optional("bias")));
}

void BatchMatMulToOnnx(Op& op) {
  op.Ignore({"enable_hf32"});
  const Value a = op.Bool("adj_x1") ? SwapLastAxes(op, op.In("x1")) : op.In("x1");
  const Value b = op.Bool("adj_x2") ? SwapLastAxes(op, op.In("x2")) : op.In("x2");
  op.Return(Plus(op, Product(op, a, b), op.Optional("bias")));
}

// The result has the type of c.
void GemmToOnnx(Op& op) {
  const Value c = op.In("c");
  const Value product =
      MatrixProduct(op, Cast(op, op.In("a"), c.element()), op.Bool("transpose_a"),
                    Cast(op, op.In("b"), c.element()), op.Bool("transpose_b"), {});
  op.Return(Plus(op, Times(op, product, op.In("alpha")), Times(op, c, op.In("beta"))));
}

void FullyConnectionToOnnx(Op& op) {
  const Value x = op.In("x");
  Value weight = op.In("w");
  const int64_t axis = x.Axis(op.Int("axis"));
  const bool is_transposed = op.Bool("transpose");
  Require(axis == 1 || axis == 2, "its axis must be 1 or 2");
  if (weight.rank() == 4 && weight.layout() != "ND") {
    // Both must list an image's elements in the same order.
    const bool is_nhwc = x.rank() == 4 && x.layout() == "NHWC";
    weight = Relayout(op, weight, weight.layout(), is_nhwc ? "NHWC" : "NCHW");
  }
  const auto flat = [&](Value value, int64_t first) {
    return value.rank() == 2 && first == 1 ? value : op.Onnx("Flatten", {value}, {{"axis", first}});
  };
  weight = flat(weight, 1);
  const int64_t count = op.Int("num_output");
  Require(weight.size(is_transposed ? 1 : 0) == count, "its num_output does not fit its weight");
  const Value bias = Flat(op, op.Optional("b"));
  Value y = MatrixProduct(op, flat(x, axis), false, weight, !is_transposed, bias);
  if (axis == 2) {
    const Values sizes = {SizeList(op, x, 0), SizeList(op, x, 1), op.Int64s({count})};
    y = op.Onnx("Reshape", {y, Concat(op, sizes, 0)});
  }
  // The descriptor may show the result as an image of one pixel.
  const int64_t rank = DescribedRank(op, 0);
  const bool is_channels_last = rank > 0 && count != 1 && op.OutType()->shape->back().size == count;
  op.Return(Unsqueeze(op, y, is_channels_last ? Iota(axis, rank - 1) : Iota(axis + 1, rank)));
}

void BiasAddToOnnx(Op& op) {
  const Value x = op.In("x");
  const std::string_view layout = DeclaredLayout(op, x);
  Require(layout != "ND" || x.rank() == 2, "its data_format does not say where the channels are");
  const Value bias = op.In("bias");
  op.Return(Plus(op, x, ChannelAxis(layout) == 1 ? AlignedAt(op, bias, x, 1) : bias));
}

// Caffe's Scale and Bias. Shape inference may have padded the operand to the input's rank.
Value CaffeOperand(Op& op, Value operand, std::string_view from_blob) {
  const Value x = op.In("x");
  const int64_t axis = op.Int("axis");
  const int64_t axis_count = op.Int("num_axes");
  const bool is_stored = op.Bool(from_blob);
  if (!operand || operand.rank() == x.rank()) return operand;
  if (ElementCount(*operand.type()) == 1) return AsScalar(op, operand);
  Require(!is_stored || operand.rank() == (axis_count == -1 ? x.rank() - x.Axis(axis) : axis_count),
          "its num_axes does not fit its operand");
  return AlignedAt(op, operand, x, axis);
}

void ScaleToOnnx(Op& op) {
  const Value y = Times(op, op.In("x"), CaffeOperand(op, op.In("scale"), "scale_from_blob"));
  op.Return(Plus(op, y, CaffeOperand(op, op.Optional("bias"), "scale_from_blob")));
}

void BiasToOnnx(Op& op) {
  op.Return(Plus(op, op.In("x"), CaffeOperand(op, op.In("bias"), "bias_from_blob")));
}

void EinsumToGe(Op& op) {
  op.ReturnGe("Einsum", op.Inputs(),
              {{"equation", op.String("equation")}, {"N", op.input_count()}});
}

void EinsumToOnnx(Op& op) {
  const Values operands = CountedInputs(op);
  op.Return(op.Onnx("Einsum", operands, {{"equation", op.String("equation")}}));
}

void DotToOnnx(Op& op) {
  Require(op.In(0).rank() == 1 && op.In(1).rank() == 1, "its inputs must be vectors");
  op.Return(op.Onnx("MatMul", op.Inputs()));
}

}  // namespace

void AddMatrixRules(Rules& rules) {
  rules.Same("Det", "MatrixDeterminant");
  rules.FromOnnx("MatMul", "BatchMatMulV2", MatMulToGe);
  rules.FromOnnx("MatMulInteger", "BatchMatMulV2", MatMulIntegerToGe, Evidence::kInferred);
  rules.FromOnnx("Gemm", "MatMulV2", GemmToGe);
  rules.FromOnnx("Einsum", "Einsum", EinsumToGe);
  for (const std::string_view type : {"MatMul", "MatMulV2", "MatMulV3"})
    rules.FromGe(type, "Gemm, MatMul, MatMulInteger", MatMulToOnnx);
  for (const std::string_view type : {"BatchMatMul", "BatchMatMulV2", "BatchMatMulV3"})
    rules.FromGe(type, "MatMul, MatMulInteger", BatchMatMulToOnnx);
  rules.FromGe("GEMM", "MatMul, Mul, Add", GemmToOnnx);
  rules.FromGe("FullyConnection", "Flatten, Gemm", FullyConnectionToOnnx);
  rules.FromGe("BiasAdd", "Add", BiasAddToOnnx);
  rules.FromGe("Bias", "Add", BiasToOnnx);
  rules.FromGe("Scale", "Mul, Add", ScaleToOnnx);
  rules.FromGe("Einsum", "Einsum", EinsumToOnnx);
  rules.FromGe("Dot", "MatMul", DotToOnnx, Evidence::kInferred);
}

}  // namespace graphport::ops
