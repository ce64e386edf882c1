// Operators that find the largest or smallest elements, and where they are.

#include "graphport/converters/ops/idioms.h"
#include "graphport/converters/ops/rules/index_lists.h"
#include "graphport/converters/ops/rules/reduction.h"
#include "graphport/converters/ops/rules/terms.h"

namespace graphport::ops {
namespace {

using enum ElementType;

// GE finds the first of equal elements, so the last is sought from the other end.
void ArgToGe(Op& op, std::string_view ge) {
  const Value x = op.In(0);
  const int64_t axis = x.has_rank() ? x.Axis(op.Int("axis")) : op.Int("axis");
  if (op.Bool("select_last_index")) {
    const Value reversed = op.Onnx(
        "Slice", {x, op.Int64s({-1}), op.Int64s({INT64_MIN}), op.Int64s({axis}), op.Int64s({-1})});
    const Value found =
        op.Onnx(op.type(), {reversed}, {{"axis", axis}, {"keepdims", op.Bool("keepdims")}});
    return op.Return(AxisSize(op, x, axis) - 1 - found);
  }
  if (!op.Bool("keepdims")) return op.ReturnGe(ge, {x, op.Int32(axis)}, {{"dtype", kInt64}});
  op.Return(Unsqueeze(op, op.Onnx(op.type(), {x}, {{"axis", axis}, {"keepdims", false}}), {axis}));
}

int64_t ArgAxis(Op& op) {
  if (op.type().ends_with('D')) return op.Int("dimension");
  const std::optional<Ints> axes =
      op.In(1).is_absent() ? RecoverReducedAxes(op, false) : std::nullopt;
  return axes && axes->size() == 1 ? (*axes)[0] : op.In(1).single_int("dimension");
}

Term Arg(Op& op, Term x) {
  const std::string_view type = op.type().starts_with("ArgMax") ? "ArgMax" : "ArgMin";
  return x.Apply(type, {{"axis", ArgAxis(op)}, {"keepdims", false}}).To(IndexElement(op, "dtype"));
}

// The indices come first.
void ArgWithValueToOnnx(Op& op) {
  const bool is_max = op.type().starts_with("ArgMax");
  const Term x = Input(op, 0);
  const int64_t axis = op.Int("dimension");
  const Attr keeps_dims("keepdims", op.Bool("keep_dims"));
  const ElementType element = IndexElement(op, "indice_dtype");
  if (op.Wanted(0))
    op.Set(0, x.Apply(is_max ? "ArgMax" : "ArgMin", {{"axis", axis}, keeps_dims}).To(element));
  if (op.Wanted(1))
    op.Set(1, x.With(is_max ? "ReduceMax" : "ReduceMin", op.Int64s({axis}), {keeps_dims}));
}

void TopKToGe(Op& op) {
  const Values results = op.GeN(
      "TopK", {op.In(0), AsScalar(op, Cast(op, op.In(1), kInt32))},
      {{"dim", op.Int("axis")}, {"largest", op.Bool("largest")}, {"sorted", op.Bool("sorted")}},
      {op.OutType(0), op.WithElement(op.OutType(0), kInt32)});
  op.Set(0, results[0]);
  if (op.Wanted(1)) op.Set(1, Cast(op, results[1], kInt64));
}

void ReturnTopK(Op& op, Value k, const Attrs& attributes, ElementType index_element) {
  const Values results = op.OnnxN("TopK", 2, {op.In(0), AsInt64List(op, k)}, attributes);
  op.Set(0, results[0]);
  if (op.Wanted(1)) op.Set(1, Cast(op, results[1], index_element));
}

Value CountOfTopK(Op& op) {
  if (op.type() == "TopKD") return op.Int64(op.Int("k"));
  const Value k = op.In("k");
  const std::optional<Shape> result = k.is_absent() ? op.OutType()->shape : std::nullopt;
  if (!result || result->size() != op.In(0).rank()) return k;
  const Dim dim = (*result)[op.In(0).Axis(op.Int("dim"))];
  return dim.known() ? op.Int64(dim.size) : k;
}

void TopKToOnnx(Op& op) {
  op.Optional("assist_seq");  // A table that only helps the kernel.
  ReturnTopK(
      op, CountOfTopK(op),
      {{"axis", op.Int("dim")}, {"largest", op.Bool("largest")}, {"sorted", op.Bool("sorted")}},
      op.type() == "TopKV2" ? IndexElement(op, "indices_dtype") : kInt32);
}

void SortToOnnx(Op& op) {
  op.Ignore({"stable"});  // TopK always is.
  const int64_t axis = op.Int("axis");
  ReturnTopK(op, AxisSize(op, op.In(0), axis), {{"axis", axis}, {"largest", op.Bool("descending")}},
             op.type() == "Sort" ? IndexElement(op, "y2_dtype") : kInt32);
}

}  // namespace

void AddOrderingRules(Rules& rules) {
  rules.FromOnnx("ArgMax", "ArgMaxV2", [](Op& op) { ArgToGe(op, "ArgMaxV2"); });
  rules.FromOnnx("ArgMin", "ArgMin", [](Op& op) { ArgToGe(op, "ArgMin"); });
  rules.FromOnnx("TopK", "TopK, Cast", TopKToGe);
  AddUnaryFormulas(rules, Evidence::kDocumented,
                   {{"ArgMaxD", "ArgMax", Arg},
                    {"ArgMaxV2", "ArgMax", Arg},
                    {"ArgMin", "ArgMin", Arg},
                    {"ArgMinD", "ArgMin", Arg}});
  rules.FromGe("ArgMaxWithValue", "ArgMax, ReduceMax", ArgWithValueToOnnx);
  rules.FromGe("ArgMinWithValue", "ArgMin, ReduceMin", ArgWithValueToOnnx, Evidence::kInferred);
  for (const std::string_view type : {"TopK", "TopKD", "TopKV2"})
    rules.FromGe(type, "TopK", TopKToOnnx);
  rules.FromGe("TopKV2D", "TopK", TopKToOnnx, Evidence::kInferred);
  rules.FromGe("Sort", "TopK", SortToOnnx);
  rules.FromGe("SortV2", "TopK", SortToOnnx, Evidence::kInferred);
}

}  // namespace graphport::ops
