#include <algorithm>

#include "graphport/converters/ops/idioms.h"
#include "graphport/converters/ops/rules.h"

namespace graphport::ops {
namespace {

// Without the undeclared `allowzero`, GE takes a 0 literally. So sizes to copy are written out.
void ReshapeToGe(Op& op) {
  const Value x = op.In(0);
  Value shape = op.In(1);
  std::optional<Ints> sizes = shape.KnownInts();
  if (op.Bool("allowzero") || (sizes && std::ranges::count(*sizes, 0) == 0)) {
    return op.ReturnGe("Reshape",
                       {x, sizes && shape.constant() == nullptr ? op.Int64s(*sizes) : shape});
  }
  for (int64_t i = 0; sizes && i < sizes->size(); ++i) {
    if ((*sizes)[i] == 0 && x.has_rank() && x.dim(i).known()) (*sizes)[i] = x.size(i);
  }
  Require(sizes && std::ranges::count(*sizes, 0) == 0,
          "its shape may copy sizes that are not known");
  op.ReturnGe("Reshape", {x, op.Int64s(*sizes)});
}

void ReshapeToOnnx(Op& op) {
  const Value shape = AsInt64List(op, op.In("shape"));
  const std::optional<Ints> sizes = shape.KnownInts();
  const bool copies = op.Has("allowzero") && !op.Bool("allowzero");
  const bool may_have_zero = !sizes || std::ranges::count(*sizes, 0) != 0;
  op.Return(op.Onnx("Reshape", {op.In("x"), shape}, {{"allowzero", may_have_zero && !copies}}));
}

void UnsqueezeToGe(Op& op) {
  op.ReturnGe("Unsqueeze", {op.In(0)}, {{"axes", op.In(1).ints("axes")}});
}

void SqueezeToGe(Op& op) {
  const Ints axes = op.Optional(1) ? op.In(1).ints("axes") : Ints();
  op.ReturnGe("Squeeze", {op.In(0)}, {{"axis", axes}});
}

void SqueezeToOnnx(Op& op) {
  const Ints axes = op.IntList("axis");
  op.Return(op.Onnx("Squeeze", {op.In(0), axes.empty() ? Value() : op.Int64s(axes)}));
}

void TransposeToGe(Op& op) {
  Ints permutation = op.Has("perm") ? op.IntList("perm") : Iota(0, op.In(0).rank());
  if (!op.Has("perm")) std::ranges::reverse(permutation);
  op.ReturnGe("Transpose", {op.In(0), op.Int32s(permutation)});
}

void TransposeToOnnx(Op& op) {
  Ints permutation = op.In("perm").ints("permutation");
  for (int64_t& axis : permutation) axis += axis < 0 ? std::ssize(permutation) : 0;
  op.Return(op.Onnx("Transpose", {op.In("x")}, {{"perm", permutation}}));
}

void ConcatToGe(Op& op) {
  op.ReturnGe("ConcatD", op.Inputs(), {{"concat_dim", op.Int("axis")}, {"N", op.input_count()}});
}

void ConcatToOnnx(Op& op) {
  const Values parts = op.Inputs("x");
  Require(!op.Has("N") || op.Int("N") == parts.size(), "its N is not the number of its inputs");
  op.Return(op.Onnx("Concat", parts, {{"axis", op.Int("concat_dim")}}));
}

}  // namespace

void AddShapeRules(Rules& rules) {
  rules.Same("Identity", "Identity");
  rules.Same("Flatten", "Flatten", {{"axis", "axis"}});
  rules.FromOnnx("Reshape", "Reshape", ReshapeToGe);
  rules.FromOnnx("Squeeze", "Squeeze", SqueezeToGe);
  rules.FromOnnx("Unsqueeze", "Unsqueeze", UnsqueezeToGe);
  rules.FromOnnx("Transpose", "Transpose", TransposeToGe);
  rules.FromOnnx("Concat", "ConcatD", ConcatToGe);
  rules.FromGe("Reshape", "Reshape", ReshapeToOnnx);
  rules.FromGe("Squeeze", "Squeeze", SqueezeToOnnx);
  rules.FromGe("Unsqueeze", "Unsqueeze",
               [](Op& op) { op.Return(Unsqueeze(op, op.In(0), op.IntList("axes"))); });
  rules.FromGe("Transpose", "Transpose", TransposeToOnnx);
  rules.FromGe("ConcatD", "Concat", ConcatToOnnx);
}

}  // namespace graphport::ops
