// Operators that read a tensor at given indices.
#include <algorithm>

#include "graphport/converters/ops/idioms.h"
#include "graphport/converters/ops/rules/data_movement.h"
#include "graphport/converters/ops/rules/index_lists.h"

namespace graphport::ops {
namespace {

using enum ElementType;
using enum Evidence;

void GatherToGe(Op& op) {
  const Value x = op.In(0);
  op.ReturnGe("GatherV2", {x, op.In(1), op.Int32(FrontAxis(x, op.Int("axis")))},
              {{"negative_index_support", true}});
}

// ONNX has batches only in GatherND, which indexes the axis right behind them.
Value GatherInBatches(Op& op, Value x, Value indices, int64_t axis, int64_t batches) {
  Require(batches <= axis && batches <= indices.rank(), "its batch_dims is out of range");
  const Value moved =
      Transpose(op, x, AxesWithFirst(Concatenated(Iota(0, batches), {axis}), x.rank()));
  const Value tuples = Unsqueeze(op, Cast(op, indices, kInt64), {indices.rank()});
  const Value gathered = op.Onnx("GatherND", {moved, tuples}, {{"batch_dims", batches}});
  const Ints passed = Iota(indices.rank(), indices.rank() + axis - batches);
  return Transpose(op, gathered,
                   AxesWithFirst(Concatenated(Iota(0, batches), passed), gathered.rank()));
}

int64_t BatchCount(Op& op) {
  const int64_t batches = op.Int("batch_dims");
  return batches < 0 ? op.In("indices").Axis(batches) : batches;
}

void GatherAlong(Op& op, int64_t axis, int64_t batches) {
  op.Ignore({"negative_index_support", "validate_indices"});
  const Value x = op.In("x");
  const Value indices = AsIndices(op, op.In("indices"));
  op.Return(batches == 0 ? op.Onnx("Gather", {x, indices}, {{"axis", axis}})
                         : GatherInBatches(op, x, indices, x.Axis(axis), batches));
}

// The one axis that gives the described shape, if the dump left the constant out.
int64_t GatherAxis(Op& op, int64_t batches) {
  const Value x = op.In("x");
  const Value indices = op.In("indices");
  const std::optional<Ints> described =
      op.In("axis").is_absent() && batches == 0 ? DescribedSizes(op) : std::nullopt;
  Ints fitting;
  for (int64_t axis = 0; described && axis < x.rank(); ++axis) {
    List<Dim> dims(x.shape().begin(), x.shape().end());
    dims.insert(dims.erase(dims.begin() + axis), indices.shape().begin(), indices.shape().end());
    const auto agree = [](Dim dim, int64_t size) {
      return !dim.known() || size < 0 || dim.size == size;
    };
    if (std::ranges::equal(dims, *described, agree)) fitting.push_back(axis);
  }
  return fitting.size() == 1 ? fitting[0] : op.In("axis").single_int("axis");
}

void GatherV2ToOnnx(Op& op) {
  const int64_t batches = BatchCount(op);
  GatherAlong(op, GatherAxis(op, batches), batches);
}

void GatherElementsToOnnx(Op& op) {
  // GatherD has both, and the attribute is only a copy.
  op.Ignore({"dim"});
  const int64_t axis = op.type() == "GatherD" ? op.In("dim").single_int("dim") : op.Int("dim");
  op.Return(
      op.Onnx("GatherElements", {op.In("x"), AsIndices(op, op.In("index"))}, {{"axis", axis}}));
}

// GE has no batches here, so each index tuple gains its batch's coordinates.
void GatherNdToGe(Op& op) {
  Value indices = op.In(1);
  if (const int64_t batches = op.Int("batch_dims"); batches != 0) {
    Require(batches > 0 && batches < indices.rank(), "its batch_dims is out of range");
    const Value shape =
        JoinLists(op, {SizesBetween(op, indices, 0, indices.rank() - 1), op.Int64s({1})});
    Values columns;
    for (int64_t axis = 0; axis < batches; ++axis)
      columns.push_back(op.Onnx("Expand", {PositionsAlong(op, indices, axis), shape}));
    columns.push_back(indices);
    indices = op.Onnx("Concat", columns, {{"axis", indices.rank() - 1}});
  }
  op.ReturnGe("GatherNd", {op.In(0), indices}, {{"negative_index_support", true}});
}

void GatherNdToOnnx(Op& op) {
  op.Ignore({"negative_index_support"});
  op.Return(op.Onnx("GatherND", {op.In("x"), Cast(op, op.In("indices"), kInt64)}));
}

// PyTorch's x[:, i, j]. The indices' axes replace adjacent axes in place, and otherwise come first.
void IndexByTensorToOnnx(Op& op) {
  const Value x = op.In("x");
  Values indices = op.Inputs("indices");
  const Ints mask = op.IntList("indices_mask");
  Ints axes;
  for (int64_t axis = 0; axis < std::ssize(mask); ++axis) {
    if (mask[axis] != 0) axes.push_back(axis);
  }
  Require(axes.size() == indices.size(), "its mask does not fit its indices");
  Value broadcast;
  for (Value& index : indices) {
    index = Cast(op, AsIndices(op, index), kInt64);
    broadcast = broadcast ? op.Onnx("Add", {broadcast, index}) : index;
  }
  const int64_t rank = broadcast.rank();
  const Value shape = ShapeOf(op, broadcast);
  for (Value& index : indices) index = Unsqueeze(op, op.Onnx("Expand", {index, shape}), {rank});
  const Value gathered = op.Onnx("GatherND", {Transpose(op, x, AxesWithFirst(axes, x.rank())),
                                              op.Onnx("Concat", indices, {{"axis", rank}})});
  const int64_t leading = axes == Iota(axes[0], axes.back() + 1) ? axes[0] : 0;
  op.Return(Transpose(op, gathered, AxesWithFirst(Iota(rank, rank + leading), gathered.rank())));
}

void OneHotToGe(Op& op) {
  const Value depth = AsScalar(op, Cast(op, op.In(1), kInt64));
  const auto value = [&](int64_t place) {
    const std::optional<Numbers> known =
        IsFloat(op.In(2).element()) ? op.In(2).KnownNumbers() : std::nullopt;
    return known ? op.Scalar((*known)[place], op.In(2).element())
                 : op.Onnx("Gather", {op.In(2), op.Int64(place)});
  };
  op.ReturnGe("OneHot",
              {WrapNegative(op, op.In(0), depth), Cast(op, depth, kInt32), value(1), value(0)},
              {{"axis", op.Int("axis")}});
}

void OneHotToOnnx(Op& op) {
  const Value depth = AsScalar(op, ListOperand(op, "depth"));
  const Value given = Cast(op, op.In("x"), kInt64);
  // ONNX would count a negative index from the end.
  const Value indices = op.Onnx("Where", {WithNumber(op, "Less", given, 0), depth, given});
  const Value values =
      op.Onnx("Concat", {Reshape(op, op.In("off_value"), {1}), Reshape(op, op.In("on_value"), {1})},
              {{"axis", 0}});
  const auto one_hot = [&](Value off_and_on) {
    // ONNX's inference wants indices with an axis.
    if (given.has_rank() && given.rank() == 0)
      return Squeeze(op, op.Onnx("OneHot", {Unsqueeze(op, indices, {0}), depth, off_and_on}), {0});
    return op.Onnx("OneHot", {indices, depth, off_and_on}, {{"axis", op.Int("axis")}});
  };
  op.Ignore({"axis"});
  // ONNX Runtime has OneHot for few types, and Gather for all.
  op.Return(values.element() == kFloat32 || values.element() == kInt64
                ? one_hot(values)
                : op.Onnx("Gather", {values, one_hot(op.Int64s({0, 1}))}));
}

}  // namespace

void AddIndexingRules(Rules& rules) {
  rules.FromOnnx("Gather", "GatherV2", GatherToGe);
  rules.FromOnnx("GatherElements", "GatherElements", [](Op& op) {
    const int64_t axis = op.Int("axis");
    op.ReturnGe("GatherElements", {op.In(0), IndicesFromFront(op, op.In(1), op.In(0), axis)},
                {{"dim", axis}});
  });
  rules.FromOnnx("GatherND", "GatherNd", GatherNdToGe);
  rules.FromOnnx("OneHot", "OneHot", OneHotToGe);

  rules.FromGe("Gather", "Gather, GatherND",
               [](Op& op) { GatherAlong(op, BatchCount(op), BatchCount(op)); });
  rules.FromGe("GatherV2", "Gather, GatherND", GatherV2ToOnnx);
  rules.FromGe("GatherV2D", "Gather", [](Op& op) { GatherAlong(op, op.Int("axis"), 0); });
  rules.FromGe("Embedding", "Gather", [](Op& op) { GatherAlong(op, 0, 0); }, kInferred);
  for (const std::string_view type : {"GatherElements", "GatherD"})
    rules.FromGe(type, "GatherElements", GatherElementsToOnnx);
  rules.FromGe("GatherNd", "GatherND", GatherNdToOnnx);
  rules.FromGe("IndexByTensor", "GatherND", IndexByTensorToOnnx, kInferred);
  for (const std::string_view type : {"OneHot", "OneHotD"})
    rules.FromGe(type, "OneHot", OneHotToOnnx);
  AddScatterRules(rules);
  AddSelectionRules(rules);
}

}  // namespace graphport::ops
