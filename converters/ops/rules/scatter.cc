// Operators that write to a tensor at given indices.
#include <array>

#include "graphport/converters/ops/idioms.h"
#include "graphport/converters/ops/rules/data_movement.h"
#include "graphport/converters/ops/rules/formulas.h"
#include "graphport/converters/ops/rules/index_lists.h"
#include "graphport/converters/ops/size_origins.h"

namespace graphport::ops {
namespace {

using enum ElementType;
using enum Evidence;

std::string_view Reduction(Op& op) {
  const std::string_view name = op.type() == "Scatter" ? "none" : op.String("reduction");
  Require(name == "none" || name == "add" || name == "mul" || name == "max" || name == "min",
          "its reduction ", name, " is not supported");
  return name;
}

// GE's updates in place must not reach the tensor that others read.
Value CopyOf(Op& op, Value x) { return op.Ge("TensorMove", {x}, {}, x.type()); }

void ScatterElementsToGe(Op& op) {
  const int64_t axis = op.Int("axis");
  op.ReturnGe("ScatterElements",
              {op.In(0), IndicesFromFront(op, op.In(1), op.In(0), axis), op.In(2)},
              {{"axis", axis}, {"reduction", Reduction(op)}});
}

void ScatterElementsToOnnx(Op& op) {
  const std::string_view reduction = op.type() == "ScatterAddWithAxis" ? "add" : Reduction(op);
  op.Return(op.Onnx("ScatterElements", {op.In(0), AsIndices(op, op.In(1)), op.In(2)},
                    {{"axis", op.Int("axis")}, {"reduction", reduction}}));
}

// Only GE's ScatterElements multiplies, so the elements are addressed by their numbers.
Value ScatterProducts(Op& op, Value x, Value indices, Value updates) {
  const Value numbers = ReshapeLike(op, CountTo(op, op.Onnx("Size", {x})), x);
  const Value places = op.Onnx("GatherND", {numbers, indices});
  const Value flat =
      op.Onnx("ScatterElements",
              {Reshape(op, x, {-1}), Reshape(op, places, {-1}), Reshape(op, updates, {-1})},
              {{"reduction", "mul"}});
  return ReshapeLike(op, flat, x);
}

Value TuplesFromFront(Op& op, Value indices, Value x) {
  if (IsNonNegative(indices)) return indices;
  const Value length = AsInt64List(op, SizeAlong(op, indices, -1));
  return WrapNegative(op, indices, op.Onnx("Slice", {ShapeOf(op, x), op.Int64s({0}), length}));
}

void ScatterNdToGe(Op& op) {
  const Value x = op.In(0);
  const std::string_view reduction = Reduction(op);
  if (reduction == "mul") return op.Return(ScatterProducts(op, x, op.In(1), op.In(2)));
  const Value indices = TuplesFromFront(op, op.In(1), x);
  if (reduction == "none") return op.ReturnGe("TensorScatterUpdate", {x, indices, op.In(2)});
  const std::string_view extreme = reduction == "max" ? "ScatterNdMax" : "ScatterNdMin";
  op.ReturnGe(reduction == "add" ? "ScatterNdAdd" : extreme, {CopyOf(op, x), indices, op.In(2)});
}

// `reduction` is ONNX's, or "sub".
Value ScatterTuples(Op& op, Value x, Value indices, Value updates, std::string_view reduction) {
  if (reduction == "sub") return ScatterTuples(op, x, indices, op.Onnx("Neg", {updates}), "add");
  return op.Onnx("ScatterND", {x, Cast(op, indices, kInt64), updates}, {{"reduction", reduction}});
}

// Each index names a row. A scalar update serves for them all.
Value ScatterRows(Op& op, Value x, Value indices, Value updates, std::string_view reduction) {
  if (updates.has_rank() && updates.rank() == 0) {
    const Value shape = JoinLists(op, {ShapeOf(op, indices), SizesBetween(op, x, 1, x.rank())});
    updates = op.Onnx("Expand", {updates, shape});
  }
  return ScatterTuples(op, x, Unsqueeze(op, indices, {-1}), updates, reduction);
}

struct ScatterForm {
  std::string_view type;
  decltype(&ScatterRows) scatter;
  std::string_view reduction;
  Evidence evidence = kInferred;
};

constexpr auto kScatterForms = std::to_array<ScatterForm>({
    {"TensorScatterUpdate", ScatterTuples, "none", kDocumented},
    {"TensorScatterAdd", ScatterTuples, "add"},
    {"TensorScatterSub", ScatterTuples, "sub"},
    {"TensorScatterMax", ScatterTuples, "max"},
    {"TensorScatterMin", ScatterTuples, "min"},
    {"ScatterNonAliasingAdd", ScatterTuples, "add"},
    {"ScatterNdUpdate", ScatterTuples, "none", kDocumented},
    {"ScatterNdAdd", ScatterTuples, "add", kDocumented},
    {"ScatterNdSub", ScatterTuples, "sub"},
    {"ScatterNdMax", ScatterTuples, "max", kDocumented},
    {"ScatterNdMin", ScatterTuples, "min", kDocumented},
    {"ScatterUpdate", ScatterRows, "none", kDocumented},
    {"ScatterAdd", ScatterRows, "add"},
    {"ScatterSub", ScatterRows, "sub"},
    {"ScatterMul", ScatterRows, "mul"},
    {"ScatterMax", ScatterRows, "max"},
    {"ScatterMin", ScatterRows, "min"},
    {"InplaceUpdate", ScatterRows, "none"},
    {"InplaceAdd", ScatterRows, "add"},
    {"InplaceSub", ScatterRows, "sub"},
});

void ScatterNdToOnnx(Op& op) {
  const Value updates = op.In("x");
  const Value zeros = Filled(op, 0, updates.element(), ShapeOperand(op, "shape"));
  op.Return(ScatterTuples(op, zeros, op.In("indices"), updates, "add"));
}

void IndexAddToOnnx(Op& op) {
  const Value x = op.In("var");
  Value updates = op.In("updates");
  if (const Value alpha = op.Optional("alpha"))
    updates = op.Onnx("Mul", {updates, AsScalar(op, alpha)});
  const Ints order = AxesWithFirst({x.Axis(op.Int("axis"))}, x.rank());
  const Value sums = ScatterRows(op, Transpose(op, x, order), AsInt64List(op, op.In("indices")),
                                 Transpose(op, updates, order), "add");
  op.Return(Transpose(op, sums, UndoPermutation(order)));
}

// Writes each batch entry of `updates` into the cache, from its own start on.
Value WriteToCache(Op& op, Value cache, Value starts, Value updates, int64_t axis, bool wraps) {
  Require(starts.rank() == 1, "it needs one index for each batch entry");
  Value places = op.Onnx("Add", {AlongAxis(op, Cast(op, starts, kInt64), 0, cache.rank()),
                                 PositionsAlong(op, updates, axis)});
  if (wraps) places = op.Onnx("Mod", {places, SizeAlong(op, cache, axis)});
  places = op.Onnx("Expand", {places, ShapeOf(op, updates)});
  return op.Onnx("ScatterElements", {cache, places, updates}, {{"axis", axis}});
}

int64_t SequenceAxis(Op& op) {
  const int64_t axis = op.In(0).Axis(op.Int("axis"));
  Require(axis != 0, "its axis is that of the batch");
  return axis;
}

void TensorScatterToGe(Op& op) {
  const Value cache = op.In(0);
  const int64_t axis = SequenceAxis(op);
  const Value starts =
      op.Optional(2) ? op.In(2) : Filled(op, 0, kInt64, SizesBetween(op, cache, 0, 1));
  const std::string_view mode = op.String("mode");
  if (mode == "circular") return op.Return(WriteToCache(op, cache, starts, op.In(1), axis, true));
  Require(mode == "linear", "its mode ", mode, " is not supported");
  op.ReturnGe("Scatter", {CopyOf(op, cache), starts, op.In(1)},
              {{"reduce", "update"}, {"axis", axis}});
}

void ScatterToOnnx(Op& op) {
  Require(op.String("reduce") == "update", "its reduce is not \"update\"");
  op.Return(
      WriteToCache(op, op.In("var"), op.In("indices"), op.In("updates"), SequenceAxis(op), false));
}

void InvertPermutationToOnnx(Op& op) {
  const Value x = op.In("x");
  const Value places = Cast(op, PositionsAlong(op, x, 0), x.element());
  op.Return(op.Onnx("ScatterElements", {x, x, places}));
}

}  // namespace

void AddScatterRules(Rules& rules) {
  for (const std::string_view type : {"Scatter", "ScatterElements"})
    rules.FromOnnx(type, "ScatterElements", ScatterElementsToGe);
  rules.FromOnnx("ScatterND", "TensorScatterUpdate, ScatterNdAdd and the like", ScatterNdToGe);
  rules.FromOnnx("TensorScatter", "Scatter; ScatterElements if circular", TensorScatterToGe,
                 kInferred);

  rules.FromGe("ScatterElements", "ScatterElements", ScatterElementsToOnnx);
  for (const std::string_view type : {"ScatterElementsV2", "ScatterAddWithAxis"})
    rules.FromGe(type, "ScatterElements", ScatterElementsToOnnx, kInferred);
  for (const ScatterForm& form : kScatterForms) {
    const auto translate = [form](Op& op) {
      op.Ignore({"use_locking"});
      op.Return(form.scatter(op, op.In(0), op.In(1), op.In(2), form.reduction));
    };
    rules.FromGe(form.type, "ScatterND", translate, form.evidence);
  }
  for (const std::string_view type : {"ScatterNd", "ScatterNdD"})
    rules.FromGe(type, "ScatterND into zeros", ScatterNdToOnnx, kInferred);
  for (const std::string_view type : {"IndexAdd", "InplaceIndexAdd"})
    rules.FromGe(type, "ScatterND", IndexAddToOnnx, kInferred);
  rules.FromGe("Scatter", "ScatterElements", ScatterToOnnx);
  rules.FromGe("InvertPermutation", "ScatterElements", InvertPermutationToOnnx, kInferred);
}

}  // namespace graphport::ops
