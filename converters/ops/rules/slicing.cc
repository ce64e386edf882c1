// Operators that take a regular part of a tensor, or reverse or rotate it.
#include <algorithm>

#include "graphport/converters/ops/idioms.h"
#include "graphport/converters/ops/rules.h"
#include "graphport/converters/ops/rules/index_lists.h"

namespace graphport::ops {
namespace {

using enum ElementType;
using enum Evidence;

constexpr int64_t kMaskBits = 63;

// Going backwards from before the first element, ONNX starts at that element, while TensorFlow
// takes nothing. This marks such entries; it gives nothing where there can be none.
Value StartsTooEarly(Op& op, Value x, Value starts, const Ints& axes, Value steps) {
  const std::optional<Ints> known_starts = starts.KnownInts();
  const std::optional<Ints> known_steps = steps.KnownInts();
  bool is_possible = false;
  for (size_t i = 0; i < axes.size(); ++i) {
    const int64_t size = x.has_rank() ? std::max<int64_t>(x.dim(axes[i]).size, 1) : 1;
    is_possible |=
        (!known_steps || (*known_steps)[i] < 0) && (!known_starts || (*known_starts)[i] < -size);
  }
  if (!is_possible) return {};
  const Value earliest = op.Onnx("Neg", {PickElements(op, {ShapeOf(op, x)}, axes)});
  return op.Onnx("And", {WithNumber(op, "Less", steps, 0), op.Onnx("Less", {starts, earliest})});
}

void SliceToGe(Op& op) {
  Values inputs = op.Inputs();
  const Value x = inputs[0];
  const Value steps = op.Optional(4);
  std::optional<Ints> starts = inputs[1].KnownInts();
  const std::optional<Ints> strides = steps ? steps.KnownInts() : std::nullopt;
  if (starts && strides && x.has_rank()) {
    const auto axes = inputs[3] ? inputs[3].KnownInts() : Iota(0, std::ssize(*starts));
    // Written so that TensorFlow's way of clamping gives the same.
    for (size_t i = 0; axes && i < starts->size(); ++i) {
      const Dim dim = x.dim((*axes)[i]);
      if ((*strides)[i] > 0 || !dim.known() || (*starts)[i] >= -dim.size) continue;
      (*starts)[i] = 0;
      inputs[1] = op.Constant(*starts, steps.element(), {std::ssize(*starts)});
    }
  }
  op.ReturnGe("StridedSliceV2", inputs);
}

// What the masks of a StridedSlice make of its entries.
struct SlicePlan {
  Ints entries;  // Those that are ranges.
  Ints axes;
  List<std::pair<int64_t, int64_t>> indexed;  // An entry and its axis, the last one first.
  Ints new_axes;                              // Of the result.
};

bool HasBit(int64_t mask, int64_t bit) { return ((static_cast<uint64_t>(mask) >> bit) & 1) != 0; }

SlicePlan PlanSlice(Op& op, Value x, int64_t count) {
  const int64_t ellipses = op.Int("ellipsis_mask");
  const int64_t new_axes = op.Int("new_axis_mask");
  const int64_t shrunk = op.Int("shrink_axis_mask");
  Require(count <= kMaskBits, "it has too many entries");
  SlicePlan plan;
  int64_t axis = 0;
  for (int64_t entry = 0; entry < count; ++entry) {
    if (HasBit(ellipses, entry)) {
      int64_t next = x.rank();
      for (int64_t later = entry + 1; later < count; ++later) {
        Require(!HasBit(ellipses, later), "it has several ellipses");
        next -= HasBit(new_axes, later) ? 0 : 1;
      }
      Require(next >= axis, "it has too many entries");
      axis = next;
    } else if (HasBit(new_axes, entry)) {
      plan.new_axes.push_back(axis - std::ssize(plan.indexed) + std::ssize(plan.new_axes));
    } else if (HasBit(shrunk, entry)) {
      plan.indexed.emplace(plan.indexed.begin(), entry, axis++);
    } else {
      plan.entries.push_back(entry);
      plan.axes.push_back(axis++);
    }
  }
  return plan;
}

// The starts or the ends of the ranges. A masked one is as far out as the stride's direction needs.
Value Bounds(Op& op, const SlicePlan& plan, Value given, int64_t mask, Value strides,
             const Ints& forward_and_backward) {
  Ints places;
  for (const int64_t entry : plan.entries) {
    places.push_back(
        HasBit(mask, entry) ? given.size(0) + (strides.ints("strides")[entry] < 0 ? 1 : 0) : entry);
  }
  return PickElements(op, {given, op.Int64s(forward_and_backward)}, places);
}

void StridedSliceToOnnx(Op& op) {
  Value x = op.In("x");
  const Value begin = ListOperand(op, "begin");
  const Value end = ListOperand(op, "end");
  const int64_t count = begin.size(0);
  const SlicePlan plan = PlanSlice(op, x, count);
  const bool has_strides = op.type() != "StridedSliceV2" || op.Optional("strides");
  const Value strides = has_strides ? ListOperand(op, "strides") : op.Int64s(Ints(count, 1));
  Require(end.size(0) == count && strides.size(0) == count, "its lists differ in length");
  const Value starts = Bounds(op, plan, begin, op.Int("begin_mask"), strides, {0, -1});
  Value ends = Bounds(op, plan, end, op.Int("end_mask"), strides, {INT64_MAX, INT64_MIN});
  if (!plan.axes.empty()) {
    const Value steps = PickElements(op, {strides}, plan.entries);
    if (const Value is_empty = StartsTooEarly(op, x, starts, plan.axes, steps))
      ends = op.Onnx("Where", {is_empty, op.Int64(0), ends});
    x = op.Onnx("Slice", {x, starts, ends, op.Int64s(plan.axes), steps});
  }
  for (const auto& [entry, axis] : plan.indexed)
    x = op.Onnx("Gather", {x, AsScalar(op, PickElements(op, {begin}, {entry}))}, {{"axis", axis}});
  op.Return(Unsqueeze(op, x, plan.new_axes));
}

void StridedSliceV3ToOnnx(Op& op) {
  Values inputs = {op.In("x")};
  for (const std::string_view port : {"begin", "end", "axes", "strides"})
    inputs.push_back(op.Optional(port) ? ListOperand(op, port) : Value());
  op.Return(op.Onnx("Slice", inputs));
}

void StridedSliceV2ToOnnx(Op& op) {
  const auto masks = {"begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask",
                      "shrink_axis_mask"};
  if (std::ranges::none_of(masks, [&](std::string_view mask) { return op.Bool(mask); }))
    return StridedSliceV3ToOnnx(op);
  if (op.Optional("axes")) {
    const Ints axes = op.In("axes").ints("axes");
    Require(axes == Iota(0, std::ssize(axes)), "its masks could refer to its entries or its axes");
  }
  StridedSliceToOnnx(op);
}

// A size of -1 reaches to the end.
Value SliceBySizes(Op& op, Value x, Value offsets, Value sizes, Value axes) {
  const std::optional<Ints> starts = offsets.KnownInts();
  std::optional<Ints> known = sizes.KnownInts();
  Require(!starts || std::ranges::all_of(*starts, [](int64_t start) { return start >= 0; }),
          "one of its offsets is negative");
  Require(!known || std::ranges::all_of(*known, [](int64_t size) { return size >= -1; }),
          "one of its sizes is negative");
  if (!starts || !known) {
    const Value ends = op.Onnx("Where", {WithNumber(op, "Less", sizes, 0), op.Int64(INT64_MAX),
                                         op.Onnx("Add", {offsets, sizes})});
    return op.Onnx("Slice", {x, offsets, ends, axes});
  }
  for (size_t i = 0; i < known->size(); ++i) {
    int64_t& end = (*known)[i];
    end = end == -1 || end > INT64_MAX - (*starts)[i] ? INT64_MAX : end + (*starts)[i];
  }
  return op.Onnx("Slice", {x, offsets, op.Int64s(*known), axes});
}

void SliceToOnnx(Op& op) {
  const Value axes = op.type() == "SliceWithAxes" ? ListOperand(op, "axes") : Value();
  const Value sizes = axes ? ListOperand(op, "size") : ShapeOperand(op, "size");
  op.Return(SliceBySizes(op, op.In("x"), ListOperand(op, "offsets"), sizes, axes));
}

// Caffe's layer: from `axis` on, the sizes are those of the second input.
void CropToOnnx(Op& op) {
  const Value x = op.In("x");
  const Ints axes = Iota(x.Axis(op.Int("axis")), x.rank());
  Ints offsets = op.IntList("offsets");
  if (offsets.size() <= 1) offsets = Ints(axes.size(), offsets.empty() ? 0 : offsets[0]);
  Require(offsets.size() == axes.size(), "it needs one offset, or one for each axis");
  op.Return(SliceBySizes(op, x, op.Int64s(offsets),
                         SizesBetween(op, op.In("size"), axes[0], x.rank()), op.Int64s(axes)));
}

void AsStridedToOnnx(Op& op) {
  const Value sizes = ListOperand(op, "size");
  const Value strides = ListOperand(op, "stride");
  const int64_t rank = sizes.size(0);
  Require(rank <= kMaskBits && strides.size(0) == rank, "its sizes and strides do not fit");
  Value places = AsScalar(op, ListOperand(op, "storage_offset"));
  for (int64_t axis = 0; axis < rank; ++axis) {
    const Value counts = CountTo(op, AsScalar(op, PickElements(op, {sizes}, {axis})));
    const Value steps = op.Onnx("Mul", {counts, PickElements(op, {strides}, {axis})});
    places = op.Onnx("Add", {places, AlongAxis(op, steps, axis, rank)});
  }
  op.Return(op.Onnx("Gather", {Reshape(op, op.In("x"), {-1}), places}));
}

void ReverseToOnnx(Op& op) {
  const Value axes = ListOperand(op, "axis");
  const int64_t count = axes.size(0);
  if (count == 0) return op.Return(op.In("x"));
  Require(count <= kMaskBits, "it has too many axes");
  const Value backwards = op.Int64s(Ints(count, -1));
  op.Return(op.Onnx("Slice",
                    {op.In("x"), backwards, op.Int64s(Ints(count, INT64_MIN)), axes, backwards}));
}

// ONNX has the two axes only in front.
void ReverseSequenceToOnnx(Op& op) {
  const Value x = op.In("x");
  const Value lengths = AsInt64List(op, op.In("seq_lengths"));
  const Ints axes = {FrontAxis(x, op.Int("batch_dim")), FrontAxis(x, op.Int("seq_dim"))};
  const auto reversed = [&](Value value, int64_t batch_axis) {
    return op.Onnx("ReverseSequence", {value, lengths},
                   {{"batch_axis", batch_axis}, {"time_axis", 1 - batch_axis}});
  };
  if (axes == Ints{0, 1} || axes == Ints{1, 0}) return op.Return(reversed(x, axes[0]));
  const Ints order = AxesWithFirst(axes, x.rank());
  op.Return(Transpose(op, reversed(Transpose(op, x, order), 0), UndoPermutation(order)));
}

Value Rolled(Op& op, Value x, Value shifts, const Ints& axes) {
  Require(shifts.size(0) == axes.size(), "it needs one shift for each axis");
  for (int64_t i = 0; i < std::ssize(axes); ++i) {
    const Value size = SizeAlong(op, x, axes[i]);
    const Value places = op.Onnx("Sub", {CountTo(op, size), PickElements(op, {shifts}, {i})});
    x = op.Onnx("Gather", {x, op.Onnx("Mod", {places, size})}, {{"axis", axes[i]}});
  }
  return x;
}

void RollToOnnx(Op& op) {
  const Value x = op.In("x");
  const Value shifts = ListOperand(op, "shifts");
  const Ints axes = op.IntList("dims");
  op.Return(axes.empty() ? ReshapeLike(op, Rolled(op, Reshape(op, x, {-1}), shifts, {0}), x)
                         : Rolled(op, x, shifts, axes));
}

void RollV2ToOnnx(Op& op) {
  op.Return(Rolled(op, op.In("input"), ListOperand(op, "shift"), op.In("axes").ints("axes")));
}

void ReverseSequenceToGe(Op& op) {
  op.ReturnGe("ReverseSequence", op.Inputs(),
              {{"batch_dim", op.Int("batch_axis")}, {"seq_dim", op.Int("time_axis")}});
}

}  // namespace

void AddSlicingRules(Rules& rules) {
  rules.FromOnnx("Slice", "StridedSliceV2", SliceToGe);
  rules.FromOnnx("ReverseSequence", "ReverseSequence", ReverseSequenceToGe);

  for (const std::string_view type : {"StridedSlice", "StridedSliceD"})
    rules.FromGe(type, "Slice, Gather, Unsqueeze", StridedSliceToOnnx);
  rules.FromGe("StridedSliceV2", "Slice, Gather, Unsqueeze", StridedSliceV2ToOnnx);
  rules.FromGe("StridedSliceV3", "Slice", StridedSliceV3ToOnnx);
  for (const std::string_view type : {"Slice", "SliceD", "SliceDV2"})
    rules.FromGe(type, "Slice", SliceToOnnx);
  rules.FromGe("SliceWithAxes", "Slice", SliceToOnnx, kInferred);
  rules.FromGe("Crop", "Slice", CropToOnnx, kInferred);
  rules.FromGe("AsStrided", "Gather", AsStridedToOnnx, kInferred);
  for (const std::string_view type : {"ReverseV2", "ReverseV2D"})
    rules.FromGe(type, "Slice", ReverseToOnnx, kInferred);
  rules.FromGe("ReverseSequence", "ReverseSequence", ReverseSequenceToOnnx);
  rules.FromGe("Roll", "Gather", RollToOnnx, kInferred);
  rules.FromGe("RollV2", "Gather", RollV2ToOnnx, kInferred);
}

}  // namespace graphport::ops
