// Operators that read a shape, change it, or reorder the axes.
#include <algorithm>

#include "graphport/converters/ops/idioms.h"
#include "graphport/converters/ops/rules/data_movement.h"
#include "graphport/converters/ops/rules/index_lists.h"
#include "graphport/converters/ops/size_origins.h"

namespace graphport::ops {
namespace {

using enum ElementType;
using enum Evidence;

// Replaces each 0 in `shape` by the size that `x` has there.
Value WithCopiedSizes(Op& op, Value x, Value shape) {
  std::optional<Ints> sizes = shape.KnownInts();
  if (!sizes) {
    // Appending `shape` makes the list long enough at any rank.
    const Value own = op.Onnx(
        "Slice", {JoinLists(op, {ShapeOf(op, x), shape}), op.Int64s({0}), ShapeOf(op, shape)});
    return op.Onnx("Where", {WithNumber(op, "Equal", shape, 0), own, shape});
  }
  if (std::ranges::count(*sizes, 0) == 0) return shape;
  const Ints own_places = Iota(0, std::ssize(*sizes));
  Ints places = own_places;
  for (const int64_t i : own_places) {
    if ((*sizes)[i] != 0) continue;
    if (x.has_rank() && x.dim(i).known()) {
      (*sizes)[i] = x.size(i);
    } else {
      places[i] += std::ssize(places);
    }
  }
  if (places == own_places) return op.Int64s(*sizes);
  return PickElements(op, {op.Int64s(*sizes), ShapeOf(op, x)}, places);
}

// Without the undeclared `allowzero`, GE takes a 0 literally. So sizes to copy are written out,
// except in a shape made of other tensors' sizes, where only an empty tensor gives a 0.
void ReshapeToGe(Op& op) {
  const Value x = op.In(0);
  const int64_t allowzero = op.Int("allowzero");
  Value shape = op.In(1);
  if (allowzero == 0 && !IsMadeOfSizes(shape)) shape = WithCopiedSizes(op, x, shape);
  const std::optional<Ints> sizes = shape.KnownInts();
  if (!sizes) return op.ReturnGe("Reshape", {x, shape}, {{"allowzero", allowzero}});
  op.ReturnGe("Reshape", {x, shape.constant() != nullptr ? shape : op.Int64s(*sizes)});
}

// For an operator that only changes the shape, whose constant the dump left out.
bool ReshapeAsDescribed(Op& op, Value constant) {
  const std::optional<Ints> sizes = constant.is_absent() ? DescribedSizes(op) : std::nullopt;
  if (!sizes) return false;
  const int64_t unknown = std::ranges::count(*sizes, -1);
  if (unknown > (std::ranges::count(*sizes, 0) == 0 ? 1 : 0)) return false;
  op.Return(ReshapeExactly(op, op.In("x"), op.Int64s(*sizes)));
  return true;
}

// Caffe's form replaces only `count` axes from `axis` on, and a 0 always copies.
Value ReshapePart(Op& op, Value x, Value shape, int64_t axis, int64_t count) {
  const int64_t first = axis < 0 ? axis + x.rank() + 1 : axis;
  Require(first >= 0 && first <= x.rank() && count >= -1 && count <= x.rank() - first,
          "its axis or num_axes is out of range");
  const int64_t end = count == -1 ? x.rank() : first + count;
  const Value front = WithCopiedSizes(op, x, JoinLists(op, {SizesBetween(op, x, 0, first), shape}));
  return ReshapeExactly(op, x, JoinLists(op, {front, SizesBetween(op, x, end, x.rank())}));
}

void ReshapeToOnnx(Op& op) {
  const Value x = op.In("x");
  const int64_t axis = op.Int("axis");
  const int64_t count = op.Int("num_axes");
  const Value given = op.Optional("shape");
  const bool copies = op.Has("allowzero") ? !op.Bool("allowzero") : !given;
  if (given && ReshapeAsDescribed(op, given)) return;
  const Value shape = ListOperand(op, "shape");
  if (axis != 0 || count != -1) return op.Return(ReshapePart(op, x, shape, axis, count));
  op.Return(copies ? op.Onnx("Reshape", {x, shape}) : ReshapeExactly(op, x, shape));
}

void FlattenV2ToOnnx(Op& op) {
  const Value x = op.In("x");
  const int64_t first = x.Axis(op.Int("axis"));
  const int64_t end = x.Axis(op.Int("end_axis")) + 1;
  Require(first < end, "its end_axis is before its axis");
  // A -1 would be undetermined beside a size of 0.
  const Value merged = ElementCount(*x.type()).value_or(0) != 0
                           ? op.Int64s({-1})
                           : op.Onnx("ReduceProd", {SizesBetween(op, x, first, end)});
  op.Return(ReshapeExactly(
      op, x,
      JoinLists(op, {SizesBetween(op, x, 0, first), merged, SizesBetween(op, x, end, x.rank())})));
}

void SqueezeToGe(Op& op) {
  if (!op.Optional(1)) return op.ReturnGe("Squeeze", {op.In(0)});
  if (ElementCount(*op.In(1).type()) == 0) {
    // ONNX drops no axis, and ONNX Runtime every one of size 1.
    Require(op.In(0).is_static() && std::ranges::count(op.In(0).sizes(), 1) == 0,
            "ONNX and its runtimes disagree on an empty list of axes");
    return op.Return(op.In(0));
  }
  const std::optional<Ints> axes = op.In(1).KnownInts();
  if (!axes) return op.ReturnGe("SqueezeV3", op.Inputs());
  op.ReturnGe("Squeeze", {op.In(0)}, {{"axis", *axes}});
}

void SqueezeToOnnx(Op& op) {
  const bool is_v3 = op.type() == "SqueezeV3";
  if (is_v3 && !op.Optional("axes")) return op.Return(op.Onnx("Squeeze", {op.In("x")}));
  if (is_v3 && ReshapeAsDescribed(op, op.In("axes"))) return;
  const Value axes = ListOperand(op, is_v3 ? "axes" : "axis");
  op.Return(op.Onnx("Squeeze", {op.In("x"), ElementCount(*axes.type()) == 0 ? Value() : axes}));
}

void UnsqueezeToGe(Op& op) {
  const std::optional<Ints> axes = op.In(1).KnownInts();
  if (!axes) return op.ReturnGe("UnsqueezeV3", op.Inputs());
  op.ReturnGe("Unsqueeze", {op.In(0)}, {{"axes", *axes}});
}

void UnsqueezeToOnnx(Op& op) {
  const bool is_singular = op.type() == "UnsqueezeV2" || op.type() == "ExpandDims";
  const std::string_view name = is_singular ? "axis" : "axes";
  if (op.Optional(name) && ReshapeAsDescribed(op, op.In(name))) return;
  const Value axes = ListOperand(op, name);
  op.Return(ElementCount(*axes.type()) == 0 ? op.In("x")
                                            : op.Onnx("Unsqueeze", {op.In("x"), axes}));
}

void TransposeToGe(Op& op) {
  Ints permutation = op.Has("perm") ? op.IntList("perm") : Iota(0, op.In(0).rank());
  if (!op.Has("perm")) std::ranges::reverse(permutation);
  op.ReturnGe("Transpose", {op.In(0), op.Int32s(permutation)});
}

// The sizes determine it if they all differ. The order among axes of size 1 changes nothing.
std::optional<Ints> DescribedPermutation(Op& op, Value x) {
  const std::optional<Ints> sizes = DescribedSizes(op);
  if (!sizes || !x.is_static() || !std::ranges::is_permutation(*sizes, x.sizes()))
    return std::nullopt;
  Ints unplaced = x.sizes();
  Ints permutation;
  for (const int64_t size : *sizes) {
    if (size != 1 && std::ranges::count(*sizes, size) > 1) return std::nullopt;
    permutation.push_back(std::ranges::find(unplaced, size) - unplaced.begin());
    unplaced[permutation.back()] = -1;
  }
  return permutation;
}

Value Permuted(Op& op, Value x, Ints permutation) {
  const int64_t rank = x.has_rank() ? x.rank() : std::ssize(permutation);
  for (int64_t& axis : permutation) axis += axis < 0 ? rank : 0;
  // Caffe lets the axes that are not listed follow in order.
  Require(op.type() == "Permute" || permutation.size() == rank, "its permutation lacks an axis");
  if (rank == 0) return x;
  return op.Onnx("Transpose", {x}, {{"perm", AxesWithFirst(permutation, rank)}});
}

void TransposeToOnnx(Op& op) {
  const Value x = op.In("x");
  const Value given = op.Optional("perm");
  const auto described = given && given.is_absent() ? DescribedPermutation(op, x) : std::nullopt;
  if (described) return op.Return(Permuted(op, x, *described));
  op.Return(Permuted(op, x, given ? given.ints("permutation") : op.IntList("perm")));
}

void PermuteToOnnx(Op& op) {
  Require(op.In("x").has_rank(), "the rank of its input is not known (see --input-shape)");
  op.Return(Permuted(op, op.In("x"), op.IntList("order")));
}

void ConfusionTransposeToOnnx(Op& op) {
  const Value shape = ListOperand(op, "shape");
  const Ints permutation = op.IntList("perm");
  op.Return(op.Bool("transpose_first")
                ? ReshapeExactly(op, Permuted(op, op.In("x"), permutation), shape)
                : Permuted(op, ReshapeExactly(op, op.In("x"), shape), permutation));
}

void ShapeToGe(Op& op) {
  const int64_t start = op.Int("start");
  if (start == 0 && !op.Has("end")) return op.ReturnGe("Shape", {op.In(0)}, {{"dtype", kInt64}});
  const int64_t end = op.Has("end") ? op.Int("end") : INT64_MAX;
  op.Return(op.Onnx("Slice", {op.Onnx("Shape", {op.In(0)}), op.Int64s({start}), op.Int64s({end})}));
}

// Also for Size, and for each input of ShapeN.
void ShapeToOnnx(Op& op) {
  const Values inputs = op.Inputs("x");
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Value result = op.Onnx(op.type() == "Size" ? "Size" : "Shape", {inputs[i]});
    op.Set(i, Cast(op, result, op.Element("dtype")));
  }
}

void RankToOnnx(Op& op) {
  const Value x = op.In("x");
  op.Return(x.has_rank() ? op.Int32(x.rank())
                         : Cast(op, op.Onnx("Size", {ShapeOf(op, x)}), kInt32));
}

void GatherShapesToOnnx(Op& op) {
  const Values inputs = op.Inputs("x");
  Values sizes;
  for (const Ints& pair : op.IntRowList("axes")) {
    Require(pair.size() == 2, "its axes are not pairs");
    sizes.push_back(AsInt64List(op, SizeAlong(op, inputs[pair[0]], pair[1])));
  }
  op.Return(Cast(op, JoinLists(op, sizes), op.Element("dtype")));
}

void CopyToOnnx(Op& op) {
  op.Ignore({"message", "shape"});
  const Values inputs = op.Inputs();
  for (size_t i = 0; i < inputs.size(); ++i) op.Set(i, op.Onnx("Identity", {inputs[i]}));
}

}  // namespace

void AddShapeRules(Rules& rules) {
  rules.Same("Identity", "Identity");
  rules.Same("Flatten", "Flatten", {{"axis", "axis"}});
  rules.FromOnnx("Reshape", "Reshape", ReshapeToGe);
  rules.FromOnnx("Squeeze", "Squeeze, SqueezeV3", SqueezeToGe);
  rules.FromOnnx("Unsqueeze", "Unsqueeze, UnsqueezeV3", UnsqueezeToGe);
  rules.FromOnnx("Transpose", "Transpose", TransposeToGe);
  rules.FromOnnx("Shape", "Shape", ShapeToGe);
  rules.FromOnnx("Size", "Size",
                 [](Op& op) { op.ReturnGe("Size", {op.In(0)}, {{"dtype", kInt64}}); });

  rules.FromGe("Reshape", "Reshape", ReshapeToOnnx);
  rules.FromGe("FlattenV2", "Reshape", FlattenV2ToOnnx);
  rules.FromGe("Squeeze", "Squeeze", SqueezeToOnnx);
  rules.FromGe("SqueezeV2", "Squeeze", SqueezeToOnnx, kInferred);
  rules.FromGe("SqueezeV3", "Squeeze", SqueezeToOnnx);
  for (const std::string_view type : {"Unsqueeze", "UnsqueezeV2", "UnsqueezeV3", "ExpandDims"})
    rules.FromGe(type, "Unsqueeze", UnsqueezeToOnnx);
  for (const std::string_view type : {"Transpose", "TransposeD"})
    rules.FromGe(type, "Transpose", TransposeToOnnx);
  rules.FromGe("Permute", "Transpose", PermuteToOnnx);
  for (const std::string_view type : {"ConfusionTranspose", "ConfusionTransposeD"})
    rules.FromGe(type, "Transpose and Reshape", ConfusionTransposeToOnnx, kInferred);
  for (const std::string_view type : {"Shape", "Size"}) rules.FromGe(type, type, ShapeToOnnx);
  rules.FromGe("ShapeN", "Shape", ShapeToOnnx, kInferred);
  rules.FromGe("Rank", "a constant, or Size of Shape", RankToOnnx, kInferred);
  rules.FromGe("GatherShapes", "Shape and Gather", GatherShapesToOnnx, kInferred);
  rules.FromGe("TensorMove", "Identity", CopyToOnnx);
  for (const std::string_view type : {"EnsureShape", "GuaranteeConst", "IdentityN", "Snapshot",
                                      "PlaceholderWithDefault", "PreventGradient", "StopGradient"})
    rules.FromGe(type, "Identity", CopyToOnnx, kInferred);
  AddJoiningRules(rules);
}

}  // namespace graphport::ops
