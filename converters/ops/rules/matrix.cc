#include "graphport/converters/ops/idioms.h"
#include "graphport/converters/ops/rules.h"

namespace graphport::ops {
namespace {

Value Scaled(Op& op, Value value, float factor) {
  return factor == 1 ? value : WithNumber(op, "Mul", value, factor);
}

void GemmToGe(Op& op) {
  const float alpha = op.Float("alpha");
  const float beta = op.Float("beta");
  op.Ignore({"broadcast"});
  Value addend = op.Optional(2);
  // As in BLAS, a factor of 0 means that C is not read.
  if (beta == 0) addend = {};
  const bool is_bias = addend && alpha == 1 && beta == 1 && addend.has_rank() &&
                       addend.rank() == 1 && addend.dim(0).known() && op.OutType()->shape &&
                       addend.dim(0) == op.OutType()->shape->back();
  const Value product = op.Ge(
      "MatMulV2", {op.In(0), op.In(1), is_bias ? addend : Value()},
      {{"transpose_x1", op.Bool("transA")}, {"transpose_x2", op.Bool("transB")}}, op.OutType());
  const Value scaled = Scaled(op, product, alpha);
  op.Return(addend && !is_bias ? op.Onnx("Add", {scaled, Scaled(op, addend, beta)}) : scaled);
}

void MatMulToOnnx(Op& op) {
  const Value a = op.In("x1");
  const Value b = op.In("x2");
  const Value bias = op.Optional("bias");
  const bool transposes_a = op.Bool("transpose_x1");
  const bool transposes_b = op.Bool("transpose_x2");
  Require(BitWidth(a.element()) > 8, "products of 8-bit types are not supported");
  if (bias && IsFloat(a.element())) {
    return op.Return(
        op.Onnx("Gemm", {a, b, bias}, {{"transA", transposes_a}, {"transB", transposes_b}}));
  }
  const Value product = op.Onnx("MatMul", {transposes_a ? Transpose(op, a, {1, 0}) : a,
                                           transposes_b ? Transpose(op, b, {1, 0}) : b});
  op.Return(bias ? op.Onnx("Add", {product, bias}) : product);
}

}  // namespace

void AddMatrixRules(Rules& rules) {
  rules.FromOnnx("Gemm", "MatMulV2", GemmToGe);
  rules.FromGe("MatMul", "Gemm, MatMul", MatMulToOnnx);
  rules.FromGe("MatMulV2", "Gemm, MatMul", MatMulToOnnx);
}

}  // namespace graphport::ops
