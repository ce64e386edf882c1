#include "graphport/converters/ops/rules/pooling.h"

#include <algorithm>
#include <limits>

#include "graphport/converters/ops/idioms.h"
#include "graphport/converters/ops/rules/formulas.h"
#include "graphport/converters/ops/rules/index_lists.h"

namespace graphport::ops {
namespace {

using enum ElementType;

// Bounds the nodes that one pooling can become.
constexpr int64_t kMostTaps = 1024;

// The window that gives by rounding down what this one gives by rounding up. Longer end pads let
// the last window in, and pads shorter than the window keep out one that holds only padding.
Window RoundedDown(Window window, Value x) {
  for (size_t i = 0; i < window.rank(); ++i) {
    int64_t& end = window.pads[i + window.rank()];
    Require(end < window.extent(i), "its pads are as long as its window");
    int64_t longer = std::min(end + window.strides[i], window.extent(i)) - 1;
    if (const Dim dim = SpatialDim(x, i); dim.known()) {
      const int64_t travel = dim.size + window.pads[i] + longer - window.extent(i);
      Require(travel >= 0, "its window is larger than its input");
      longer -= travel % window.strides[i];
    }
    end = std::max(end, longer);
  }
  return window;
}

Value Positions(Builder& builder, Value x) {
  const Value count =
      x.is_static() ? builder.Int64(ProductOf(x.sizes())) : builder.Onnx("Size", {x});
  return ReshapeLike(builder, CountTo(builder, count), x);
}

// What one tap of an unpadded window sees as it slides along one axis.
Value Tap(Builder& builder, Value x, const Window& window, size_t axis, int64_t tap) {
  Require(window.kernel[axis] <= kMostTaps, "its window is too large to decompose");
  const int64_t behind = (window.kernel[axis] - 1 - tap) * window.dilations[axis];
  return Slice(builder, x, static_cast<int64_t>(axis) + 2, tap * window.dilations[axis],
               behind == 0 ? INT64_MAX : -behind, window.strides[axis]);
}

Value CombineTaps(Builder& builder, std::string_view type, Value x, const Window& window) {
  for (size_t axis = 0; axis < window.rank(); ++axis) {
    Value result = Tap(builder, x, window, axis, 0);
    for (int64_t tap = 1; tap < window.kernel[axis]; ++tap)
      result = builder.Onnx(type, {result, Tap(builder, x, window, axis, tap)});
    x = result;
  }
  return x;
}

Pooled MaxOfTaps(Builder& builder, Value x, const Window& window, bool wants_indices) {
  const ElementType element = x.element();
  // Integers have no value below all others, to pad with.
  const Value wide = IsInteger(element) ? Cast(builder, x, kFloat64) : x;
  Pooled best{Padded(builder, wide, window,
                     builder.Scalar(-std::numeric_limits<double>::infinity(), wide.element()))};
  if (!wants_indices)
    return {Cast(builder, CombineTaps(builder, "Max", best.values, window), element)};
  best.indices = Padded(builder, Positions(builder, x), window, builder.Int64(-1));
  // The last axis goes first, so that a tie falls to the lowest index.
  for (size_t axis = window.rank(); axis-- > 0;) {
    const auto tap_of = [&, all = best](int64_t tap) {
      return Pooled{Tap(builder, all.values, window, axis, tap),
                    Tap(builder, all.indices, window, axis, tap)};
    };
    best = tap_of(0);
    for (int64_t tap = 1; tap < window.kernel[axis]; ++tap) {
      const Pooled next = tap_of(tap);
      const Value wins = builder.Onnx("Or", {builder.Onnx("Greater", {next.values, best.values}),
                                             WithNumber(builder, "Less", best.indices, 0)});
      best = {builder.Onnx("Where", {wins, next.values, best.values}),
              builder.Onnx("Where", {wins, next.indices, best.indices})};
    }
  }
  return {Cast(builder, best.values, element), best.indices};
}

Pooled PoolByTaps(Builder& builder, Value x, const Pooling& pooling) {
  const Window& window = pooling.window;
  if (pooling.kind == Pooling::kMax) return MaxOfTaps(builder, x, window, pooling.wants_indices);
  const auto sum_of = [&](Value value) {
    return CombineTaps(builder, "Add", Padded(builder, value, window), window);
  };
  const Value sum = sum_of(x.element() == kFloat64 ? x : Cast(builder, x, kFloat32));
  if (pooling.kind == Pooling::kSum) return {Cast(builder, sum, x.element())};
  Value count = builder.Scalar(static_cast<double>(ProductOf(window.kernel)), sum.element());
  if (!pooling.counts_pads) {
    const Value one = builder.Constant(Ints{1}, sum.element(), Ints(window.rank() + 2, 1));
    count = sum_of(builder.Onnx("Expand", {one, SpatialSizes(builder, x, window.rank())}));
  }
  return {Cast(builder, builder.Onnx("Div", {sum, count}), x.element())};
}

// For ONNX this means what ONNX Runtime loads and gets right.
bool HasOperator(Family target, const Pooling& pooling, const Window& window) {
  const bool is_dense = AllEqual(window.dilations, 1);
  for (size_t i = 0; i < window.pads.size(); ++i) {
    const size_t axis = i % window.rank();
    if (window.pads[i] >= window.kernel[axis]) return false;
    if (!window.has_explicit_pads() && (!is_dense || window.strides[axis] > window.kernel[axis]))
      return false;
  }
  if (window.rank() > 3) return false;
  if (target == Family::kOnnx) return true;
  const bool has_same = pooling.kind == Pooling::kMax || window.rank() < 3;
  return is_dense && !pooling.wants_indices &&
         (window.has_explicit_pads() || (window.auto_pad == "SAME_UPPER" && has_same));
}

Pooled PoolInOnnx(Builder& builder, Value x, const Pooling& pooling) {
  Attrs attributes = pooling.window.OnnxAttributes();
  attributes.emplace_back("kernel_shape", pooling.window.kernel);
  attributes.emplace_back("ceil_mode", pooling.rounds_up);
  if (pooling.kind == Pooling::kMax) {
    const Values results = builder.OnnxN("MaxPool", pooling.wants_indices ? 2 : 1, {x}, attributes);
    return {results[0], pooling.wants_indices ? results[1] : Value()};
  }
  attributes.emplace_back("count_include_pad", pooling.counts_pads);
  return {builder.Onnx("AveragePool", {x}, attributes)};
}

Pooled PoolInGe(Op& op, Value x, const Pooling& pooling) {
  const Window wide = pooling.window.Widened();
  const bool is_max = pooling.kind == Pooling::kMax;
  const std::string_view padding = wide.has_explicit_pads() ? "CALCULATED" : "SAME";
  Attrs attributes = {{"ksize", Concatenated({1, 1}, wide.kernel)},
                      {"strides", Concatenated({1, 1}, wide.strides)},
                      {"pads", PadsAsPairs(wide.pads)},
                      {"ceil_mode", pooling.rounds_up}};
  std::string_view type = is_max ? "MaxPoolV3" : "AvgPoolV2";
  if (wide.rank() == 3) {
    type = is_max ? "MaxPool3D" : "AvgPool3D";
    attributes.push_back(is_max ? Attr("padding", padding)
                                : Attr("count_include_pad", pooling.counts_pads));
  } else {
    attributes.emplace_back("padding_mode", padding);
    if (!is_max) attributes.emplace_back("exclusive", !pooling.counts_pads);
  }
  return {WindowedGe(op, type, {WindowOperand(op, x, pooling.window)}, attributes, pooling.window,
                     x.element())};
}

Pooling ReadPooling(Op& op, Pooling::Kind kind) {
  return {kind, ReadWindow(op, op.IntList("kernel_shape")).Unambiguous(op.In(0)),
          op.Has("ceil_mode") && op.Bool("ceil_mode")};
}

void MaxPoolToGe(Op& op) {
  const Value x = op.In(0);
  Pooling pooling = ReadPooling(op, Pooling::kMax);
  pooling.wants_indices = op.Wanted(1);
  auto [values, indices] = ApplyPooling(op, x, pooling);
  if (op.Bool("storage_order") && indices) {
    Ints permutation = Iota(0, std::ssize(pooling.window.kernel) + 2);
    std::reverse(permutation.begin() + 2, permutation.end());
    indices = IndicesIntoTranspose(op, indices, x, permutation);
  }
  op.Return({values, indices});
}

void AveragePoolToGe(Op& op) {
  Pooling pooling = ReadPooling(op, Pooling::kAverage);
  pooling.counts_pads = op.Bool("count_include_pad");
  op.Return(ApplyPooling(op, op.In(0), pooling).values);
}

void LpPoolToGe(Op& op) {
  const Value x = op.In(0);
  const double p = op.Float("p");
  Require(p > 0, "its p must be positive");
  const Value wide = x.element() == kFloat64 ? x : Cast(op, x, kFloat32);
  const Value powers = WithNumber(op, "Pow", op.Onnx("Abs", {wide}), p);
  const Value sums = ApplyPooling(op, powers, ReadPooling(op, Pooling::kSum)).values;
  op.Return(Cast(op, WithNumber(op, "Pow", sums, 1 / p), x.element()));
}

// With an output_shape the indices count in that shape, as they do for ONNX Runtime and PyTorch.
void MaxUnpoolToGe(Op& op) {
  const Value x = op.In(0);
  const Ints kernel = op.IntList("kernel_shape");
  const size_t rank = kernel.size();
  const Window window = Window{kernel, op.IntList("strides", Ints(rank, 1)), Ints(rank, 1),
                               op.IntList("pads", Ints(2 * rank, 0))}
                            .Checked();
  Value shape = op.Optional(2);
  if (!shape) {
    Ints extra = {0, 0};
    for (size_t i = 0; i < rank; ++i)
      extra.push_back(kernel[i] - window.strides[i] - window.pads[i] - window.pads[i + rank]);
    shape = op.Onnx("Mul", {ShapeOf(op, x), op.Int64s(Concatenated({1, 1}, window.strides))});
    shape = op.Onnx("Add", {shape, op.Int64s(extra)});
  }
  const Value zeros = op.Onnx("Expand", {op.Scalar(0, x.element()), shape});
  const Value flat =
      op.Onnx("ScatterElements",
              {Reshape(op, zeros, {-1}), Reshape(op, op.In(1), {-1}), Reshape(op, x, {-1})});
  op.Return(op.Onnx("Reshape", {flat, shape}, {{"allowzero", true}}));
}

}  // namespace

bool MayStartBeyondInput(const Window& window, Value x) {
  for (size_t i = 0; i < window.rank(); ++i) {
    const int64_t stride = window.strides[i];
    // How far past the input's last cell a window may start.
    const int64_t slack = window.pads[i + window.rank()] + stride - window.extent(i);
    const Dim dim = SpatialDim(x, i);
    if (slack > 0 && (!dim.known() || (dim.size + window.pads[i] - 1) % stride + slack >= stride))
      return true;
  }
  return false;
}

Pooled ApplyPooling(Op& op, Value x, Pooling pooling) {
  Window& window = pooling.window;
  pooling.rounds_up = pooling.rounds_up && window.has_explicit_pads();
  window = window.Resolved(x);
  if (pooling.rounds_up) {
    // Runtimes and releases differ on a window that starts in the pads, and on whether an average
    // counts the overhang. So rounding up is left to them only where neither can arise.
    Window longer = RoundedDown(window, x);
    pooling.counts_pads = pooling.counts_pads && !AllEqual(window.pads, 0);
    const bool overhangs_pads = pooling.counts_pads && longer.pads != window.pads;
    pooling.rounds_up = !overhangs_pads && pooling.kind != Pooling::kSum &&
                        !MayStartBeyondInput(window, x) &&
                        HasOperator(op.target(), pooling, longer);
    if (overhangs_pads) {
      x = Padded(op, x, window);
      for (size_t i = 0; i < window.pads.size(); ++i) longer.pads[i] -= window.pads[i];
      pooling.counts_pads = false;
    }
    if (!pooling.rounds_up) window = longer;
  }
  if (!HasOperator(op.target(), pooling, window)) return PoolByTaps(op, x, pooling);
  const bool is_sum = pooling.kind == Pooling::kSum;
  pooling.counts_pads = pooling.counts_pads || is_sum;
  const Pooled pooled =
      op.target() == Family::kGe ? PoolInGe(op, x, pooling) : PoolInOnnx(op, x, pooling);
  if (!is_sum) return pooled;
  return {WithNumber(op, "Mul", pooled.values, static_cast<double>(ProductOf(window.kernel)))};
}

Value IndicesIntoTranspose(Builder& builder, Value indices, Value x, const Ints& permutation) {
  const Value positions = Positions(builder, Transpose(builder, x, permutation));
  return builder.Onnx(
      "Gather",
      {Reshape(builder, Transpose(builder, positions, UndoPermutation(permutation)), {-1}),
       indices});
}

void AddPoolingRules(Rules& rules) {
  rules.FromOnnx("MaxPool", "MaxPoolV3, MaxPool3D; slices for dilations and indices", MaxPoolToGe);
  rules.FromOnnx("AveragePool", "AvgPoolV2, AvgPool3D; slices for dilations", AveragePoolToGe);
  rules.FromOnnx("LpPool", "powers around an average pool", LpPoolToGe);
  rules.FromOnnx("MaxUnpool", "ScatterElements", MaxUnpoolToGe);
  rules.FromOnnx("GlobalAveragePool", "GlobalAveragePool",
                 [](Op& op) { op.ReturnGe("GlobalAveragePool", {op.In(0)}); });
  rules.FromOnnx("GlobalLpPool", "GlobalLpPool",
                 [](Op& op) { op.ReturnGe("GlobalLpPool", {op.In(0)}, {{"p", op.Float("p")}}); });
  rules.FromOnnx("GlobalMaxPool", "ReduceMax", [](Op& op) {
    op.Return(op.Onnx("ReduceMax", {op.In(0), op.Int64s(Iota(2, op.In(0).rank()))},
                      {{"noop_with_empty_axes", op.In(0).rank() <= 2}}));
  });
  AddGePoolingRules(rules);
}

}  // namespace graphport::ops
