// Operators that keep some elements: by a mask, by their place in a matrix, or for being distinct.
#include "graphport/converters/ops/idioms.h"
#include "graphport/converters/ops/rules/data_movement.h"
#include "graphport/converters/ops/rules/formulas.h"
#include "graphport/converters/ops/rules/index_lists.h"

namespace graphport::ops {
namespace {

using enum ElementType;
using enum Evidence;

const Type* ListType(Op& op, ElementType element, Dim length = {}) {
  return op.pool().TensorType(element, Shape{length});
}

// GE gives a row for each element unless it is transposed. ONNX gives a column.
Value Coordinates(Op& op, bool is_transposed) {
  const Value x = op.In("x");
  Require(!x.has_rank() || x.rank() > 0, "its input is a scalar");
  const Value columns = op.Onnx("NonZero", {x.element() == kFloat32 ? x : Cast(op, x, kBool)});
  return is_transposed ? columns : Transpose(op, columns, {1, 0});
}

void NonZeroToOnnx(Op& op) {
  op.Return(Cast(op, Coordinates(op, op.Bool("transpose")), op.Element("dtype")));
}

void CompressToGe(Op& op) {
  const Value x = op.Has("axis") ? op.In(0) : Flat(op, op.In(0));
  const Value rows =
      op.Ge("Where", {op.In(1)}, {}, op.pool().TensorType(kInt64, IntSpan{Dim::kUnknown, 1}));
  op.Return(op.Onnx("Gather", {x, Squeeze(op, rows, {1})},
                    {{"axis", op.Has("axis") ? op.Int("axis") : 0}}));
}

void MaskedSelectToOnnx(Op& op) {
  const Value x = op.Onnx("Expand", {op.In("x"), ShapeOf(op, op.In("mask"))});
  const Value mask = op.Onnx("Expand", {op.In("mask"), ShapeOf(op, x)});
  op.Return(op.Onnx("Compress", {x, Flat(op, mask)}));
}

Value Triangle(Op& op, Value x, Value diagonal, bool is_upper) {
  const Value wide = IsInteger(x.element()) ? Cast(op, x, kInt64) : x;
  const Value k = diagonal ? AsScalar(op, Cast(op, diagonal, kInt64)) : Value();
  return Cast(op, op.Onnx("Trilu", {wide, k}, {{"upper", is_upper}}), x.element());
}

void TriangleToOnnx(Op& op) {
  op.Return(Triangle(op, op.In("x"), op.Int64(op.Int("diagonal")), op.type() == "Triu"));
}

// A negative count keeps that whole triangle.
void BandPartToOnnx(Op& op) {
  Value x = op.In("x");
  const int64_t lower = op.In("num_lower").single_int("num_lower");
  const int64_t upper = op.In("num_upper").single_int("num_upper");
  if (lower >= 0) x = Triangle(op, x, op.Int64(-lower), true);
  op.Return(upper >= 0 ? Triangle(op, x, op.Int64(upper), false) : x);
}

// Towards GE, for a list: its distinct values, the place of each element among them, and counts.
Values Distinct(Op& op, Value list, bool is_sorted) {
  const Types results = {ListType(op, list.element()), ListType(op, kInt64, list.dim(0)),
                         ListType(op, kInt64)};
  if (!is_sorted) return op.GeN("UniqueWithCounts", {list}, {{"out_idx", kInt64}}, results);
  return op.GeN("UniqueWithCountsAndSorting", {list},
                {{"return_inverse", true}, {"return_counts", true}}, results);
}

// Numbers the slices along an axis in lexicographic order, refining by one element at a time.
Value RankSlices(Op& op, Value x, int64_t axis) {
  const Value rows = op.Onnx("Flatten", {Transpose(op, x, AxesWithFirst({axis}, x.rank()))});
  const Value count = SizeAlong(op, rows, 0);
  const Value width = SizeAlong(op, rows, 1);
  return op.While(
      {op.Int64(0), Filled(op, 0, kInt64, SizesBetween(op, rows, 0, 1))},
      [&](const Values& state) { return op.Onnx("Less", {state[0], width}); },
      [&](const Values& state) {
        const Value column = op.Onnx("Gather", {rows, state[0]}, {{"axis", 1}});
        const Value keys =
            op.Onnx("Add", {op.Onnx("Mul", {state[1], count}), Distinct(op, column, true)[1]});
        return Values{WithNumber(op, "Add", state[0], 1), Distinct(op, keys, true)[1]};
      })[1];
}

void UniqueToGe(Op& op) {
  const Value x = op.Has("axis") ? op.In(0) : Flat(op, op.In(0));
  const int64_t axis = op.Has("axis") ? x.Axis(op.Int("axis")) : 0;
  const bool has_slices = x.rank() > 1;
  const Value keys = has_slices ? RankSlices(op, x, axis) : x;
  const Values distinct = Distinct(op, keys, op.Bool("sorted"));
  Value firsts;
  if (has_slices || op.Wanted(1)) {
    const Value beyond = op.Onnx("Expand", {SizeAlong(op, keys, 0), ShapeOf(op, distinct[2])});
    firsts = op.Onnx("ScatterElements", {beyond, distinct[1], PositionsAlong(op, keys, 0)},
                     {{"reduction", "min"}});
  }
  const Value y = has_slices ? op.Onnx("Gather", {x, firsts}, {{"axis", axis}}) : distinct[0];
  op.Return({y, firsts, distinct[1], distinct[2]});
}

// TensorFlow's forms keep the order of first appearance. PyTorch's sorts, and takes any rank.
void UniqueToOnnx(Op& op) {
  const Value x = op.In("x");
  const bool sorts = op.type() == "UniqueWithCountsAndSorting";
  const bool is_list = x.has_rank() && x.rank() == 1;
  Require(sorts || is_list || !x.has_rank(), "its input is not a list");
  const ElementType index = op.Element("out_idx");
  const Values results =
      op.OnnxN("Unique", 4, {Cast(op, x, WidenedForKernels(x.element()))}, {{"sorted", sorts}});
  op.Set(0, Cast(op, results[0], x.element()));
  if ((!sorts || op.Bool("return_inverse")) && op.Wanted(1))
    op.Set(1, Cast(op, is_list ? results[2] : ReshapeLike(op, results[2], x), index));
  if ((!sorts || op.Bool("return_counts")) && op.Wanted(2)) op.Set(2, Cast(op, results[3], index));
}

}  // namespace

void AddSelectionRules(Rules& rules) {
  rules.FromOnnx("NonZero", "NonZero",
                 [](Op& op) { op.ReturnGe("NonZero", {op.In(0)}, {{"transpose", true}}); });
  rules.FromOnnx("Compress", "Where and GatherV2", CompressToGe);
  rules.FromOnnx("Trilu", "Trilu", [](Op& op) {
    op.ReturnGe("Trilu", op.Inputs(), {{"upper", op.Bool("upper") ? 1 : 0}});
  });
  rules.FromOnnx("Unique", "UniqueWithCountsAndSorting, UniqueWithCounts", UniqueToGe);

  rules.FromGe("NonZero", "NonZero", NonZeroToOnnx);
  rules.FromGe("Where", "NonZero and Transpose", [](Op& op) { op.Return(Coordinates(op, false)); });
  rules.FromGe("MaskedSelect", "Compress", MaskedSelectToOnnx, kInferred);
  rules.FromGe("Trilu", "Trilu", [](Op& op) {
    op.Return(Triangle(op, op.In("x"), op.Optional("k"), op.Bool("upper")));
  });
  for (const std::string_view type : {"Tril", "Triu"}) rules.FromGe(type, "Trilu", TriangleToOnnx);
  rules.FromGe("MatrixBandPart", "Trilu", BandPartToOnnx, kInferred);
  rules.FromGe("UniqueWithCountsAndSorting", "Unique", UniqueToOnnx);
  for (const std::string_view type : {"Unique", "UniqueWithCounts"})
    rules.FromGe(type, "Unique", UniqueToOnnx, kInferred);
}

}  // namespace graphport::ops
