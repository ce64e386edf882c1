// Operators that join tensors, split them, or repeat them.
#include <algorithm>

#include "graphport/converters/ops/idioms.h"
#include "graphport/converters/ops/rules/data_movement.h"
#include "graphport/converters/ops/rules/formulas.h"
#include "graphport/converters/ops/rules/index_lists.h"

namespace graphport::ops {
namespace {

using enum ElementType;
using enum Evidence;

// From an input or an attribute. If the dump left it out, it is the axis whose size changes.
int64_t ChangedAxis(Op& op, std::string_view name, Value x) {
  const Value given = op.Optional(name);
  if (!given) return op.Int(name);
  const std::optional<Ints> sizes = given.is_absent() ? DescribedSizes(op) : std::nullopt;
  for (int64_t axis = 0; sizes && axis < x.rank(); ++axis) {
    if ((*sizes)[axis] >= 0 && x.dim(axis).known() && (*sizes)[axis] != x.size(axis)) return axis;
  }
  return given.single_int("axis");
}

void ConcatToGe(Op& op) {
  op.ReturnGe("ConcatD", op.Inputs(), {{"concat_dim", op.Int("axis")}, {"N", op.input_count()}});
}

void ConcatToOnnx(Op& op) {
  const Values parts = CountedInputs(op);
  op.Return(op.Onnx("Concat", parts, {{"axis", ChangedAxis(op, "concat_dim", parts[0])}}));
}

void PackToOnnx(Op& op) {
  Values parts = CountedInputs(op);
  const int64_t axis = op.Int("axis");
  for (Value& part : parts) part = Unsqueeze(op, part, {axis});
  op.Return(op.Onnx("Concat", parts, {{"axis", axis}}));
}

// ONNX rounds the size of the parts up, and the last one gets what is left.
Value UnevenSizes(Op& op, Value total, int64_t count) {
  if (const std::optional<Ints> known = total.KnownInts()) {
    const int64_t size = (*known)[0];
    Ints sizes(count, (size / count) + (size % count != 0 ? 1 : 0));
    sizes.back() = size - (sizes[0] * (count - 1));
    Require(sizes.back() >= 0, "its input is too short for so many parts");
    return op.Int64s(sizes);
  }
  const Value others = op.Int64(count - 1);
  const Value size = op.Onnx("Div", {op.Onnx("Add", {total, others}), op.Int64(count)});
  Values sizes(count, AsInt64List(op, size));
  sizes.back() = AsInt64List(op, op.Onnx("Sub", {total, op.Onnx("Mul", {size, others})}));
  return JoinLists(op, sizes);
}

void SplitToGe(Op& op) {
  const Value x = op.In(0);
  const int64_t axis = FrontAxis(x, op.Int("axis"));
  const auto count = static_cast<int64_t>(op.output_count());
  Value sizes = op.Optional(1);
  if (op.Has("num_outputs")) {
    Require(!sizes && op.Int("num_outputs") == count, "its num_outputs does not fit");
    const bool is_even = x.has_rank() && x.dim(axis).known() && x.size(axis) % count == 0;
    if (!is_even) sizes = UnevenSizes(op, SizeAlong(op, x, axis), count);
  }
  if (sizes) return op.ReturnGe("SplitV", {x, sizes, op.Int32(axis)}, {{"num_split", count}});
  op.ReturnGe("Split", {op.Int32(axis), x}, {{"num_split", count}});
}

int64_t PartCount(Op& op, std::string_view name) {
  const int64_t count = op.Int(name);
  Require(count > 0 && count == op.output_count(), "its ", name,
          " is not the number of its outputs");
  return count;
}

void SplitToOnnx(Op& op) {
  const Value x = op.In("x");
  const int64_t axis = ChangedAxis(op, "split_dim", x);
  const int64_t count = PartCount(op, "num_split");
  if (!x.has_rank() || !x.dim(axis).known())
    return op.Return(op.OnnxN("Split", count, {x}, {{"axis", axis}, {"num_outputs", count}}));
  Require(x.size(axis) % count == 0, "its input does not divide evenly");
  const Value sizes = op.Int64s(Ints(count, x.size(axis) / count));
  op.Return(op.OnnxN("Split", count, {x, sizes}, {{"axis", axis}}));
}

Value GivenSplitSizes(Op& op, int64_t axis) {
  const Value given = op.Optional("size_splits");
  Ints sizes;
  for (size_t i = 0; given && given.is_absent() && i < op.output_count(); ++i) {
    const std::optional<Ints> described = DescribedSizes(op, i);
    sizes.push_back(described ? (*described)[op.In("x").Axis(axis)] : -1);
  }
  const bool is_determined = !sizes.empty() && std::ranges::count(sizes, -1) <= 1;
  return is_determined ? op.Int64s(sizes) : ListOperand(op, "size_splits");
}

// One size may be -1, for what the others leave.
Value WithRemainder(Op& op, Value sizes, Value x, int64_t axis) {
  std::optional<Ints> known = sizes.KnownInts();
  if (known && std::ranges::count(*known, -1) == 0) return sizes;
  if (known && x.has_rank() && x.dim(axis).known()) {
    int64_t left = x.size(axis);
    for (const int64_t size : *known) {
      Require(size >= -1 && size <= left, "its sizes do not fit its input");
      left -= std::max<int64_t>(size, 0);
    }
    *std::ranges::find(*known, -1) = left;
    return op.Int64s(*known);
  }
  const Value excess = op.Onnx("Sub", {SizeAlong(op, x, axis), op.Onnx("ReduceSum", {sizes})});
  return WrapNegative(op, sizes, excess);
}

void SplitVToOnnx(Op& op) {
  const Value x = op.In("x");
  const int64_t axis = ChangedAxis(op, "split_dim", x);
  const Value sizes = WithRemainder(op, GivenSplitSizes(op, axis), x, axis);
  op.Return(op.OnnxN("Split", PartCount(op, "num_split"), {x, sizes}, {{"axis", axis}}));
}

void UnpackToOnnx(Op& op) {
  const int64_t axis = op.Int("axis");
  const int64_t count = PartCount(op, "num");
  const Values parts =
      op.OnnxN("Split", count, {op.In("x"), op.Int64s(Ints(count, 1))}, {{"axis", axis}});
  for (size_t i = 0; i < parts.size(); ++i) {
    if (op.Wanted(i)) op.Set(i, Squeeze(op, parts[i], {axis}));
  }
}

void ExpandToOnnx(Op& op) {
  Value shape = ShapeOperand(op, "shape");
  // PyTorch and MindSpore write -1 for a size that stays.
  if (std::optional<Ints> sizes = shape.KnownInts(); sizes && std::ranges::count(*sizes, -1) != 0) {
    std::ranges::replace(*sizes, -1, 1);
    shape = op.Int64s(*sizes);
  }
  op.Return(op.Onnx("Expand", {op.In("x"), shape}));
}

Value Multiples(Op& op, Value x) {
  const Value given = op.Optional("multiples");
  std::optional<Ints> sizes = given && given.is_absent() ? DescribedSizes(op) : std::nullopt;
  if (!sizes || !x.is_static() || ElementCount(*x.type()) == 0 || sizes->size() != x.rank() ||
      std::ranges::count(*sizes, -1) != 0) {
    return ListOperand(op, "multiples");
  }
  for (int64_t axis = 0; axis < x.rank(); ++axis) (*sizes)[axis] /= x.size(axis);
  return op.Int64s(*sizes);
}

// The shorter of the shape and the multiples gains leading ones.
void TileToOnnx(Op& op) {
  constexpr int64_t kMostAxes = 64;
  Value x = op.In("x");
  Value multiples = Multiples(op, x);
  if (x.has_rank() && multiples.is_static()) {
    const int64_t extra = multiples.size(0) - x.rank();
    Require(extra <= kMostAxes, "it has too many multiples");
    x = Unsqueeze(op, x, Iota(0, extra));
    if (extra < 0) multiples = JoinLists(op, {op.Int64s(Ints(-extra, 1)), multiples});
  }
  op.Return(op.Onnx("Tile", {x, multiples}));
}

void TileWithAxisToOnnx(Op& op) {
  const Value x = op.In("x");
  Ints multiples(x.rank(), 1);
  multiples[x.Axis(op.Int("axis"))] = op.Int("tiles");
  op.Return(op.Onnx("Tile", {x, op.Int64s(multiples)}));
}

void RepeatInterleaveToOnnx(Op& op) {
  const Value x = op.In("x");
  const int64_t axis = x.Axis(op.Int("axis"));
  Require(ElementCount(*op.In("repeats").type()) == 1, "its repeats must have one element");
  const Value repeats = AsScalar(op, Cast(op, op.In("repeats"), kInt64));
  const Value places = CountTo(op, op.Onnx("Mul", {SizeAlong(op, x, axis), repeats}));
  op.Return(op.Onnx("Gather", {x, op.Onnx("Div", {places, repeats})}, {{"axis", axis}}));
}

}  // namespace

void AddJoiningRules(Rules& rules) {
  rules.FromOnnx("Concat", "ConcatD", ConcatToGe);
  rules.FromOnnx("Split", "Split, SplitV", SplitToGe);
  for (const std::string_view type : {"Expand", "Tile"})
    rules.FromOnnx(type, type, [type](Op& op) { op.ReturnGe(type, op.Inputs()); });

  for (const std::string_view type : {"Concat", "ConcatD", "ConcatV2", "ConcatV2D"})
    rules.FromGe(type, "Concat", ConcatToOnnx);
  rules.FromGe("Pack", "Unsqueeze and Concat", PackToOnnx);
  for (const std::string_view type : {"Split", "SplitD"}) rules.FromGe(type, "Split", SplitToOnnx);
  for (const std::string_view type : {"SplitV", "SplitVD"})
    rules.FromGe(type, "Split", SplitVToOnnx);
  rules.FromGe("Unpack", "Split and Squeeze", UnpackToOnnx);
  for (const std::string_view type : {"Expand", "ExpandD", "BroadcastTo", "BroadcastToD"})
    rules.FromGe(type, "Expand", ExpandToOnnx);
  for (const std::string_view type : {"Tile", "TileD"}) rules.FromGe(type, "Tile", TileToOnnx);
  rules.FromGe("TileWithAxis", "Tile", TileWithAxisToOnnx);
  rules.FromGe("RepeatInterleave", "Gather, for a single count", RepeatInterleaveToOnnx, kInferred);
}

}  // namespace graphport::ops
