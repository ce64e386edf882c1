#include <algorithm>
#include <cmath>

#include "graphport/converters/ops/idioms.h"
#include "graphport/converters/ops/rules/formulas.h"
#include "graphport/converters/ops/rules/index_lists.h"
#include "graphport/converters/ops/rules/pooling.h"

namespace graphport::ops {
namespace {

// A GE pooling node, with its input made channels-first.
class GePooling {
 public:
  GePooling(Op& op, std::string_view layout)
      : op_(op),
        layout_(layout),
        rank_(op.type().find("3D") != std::string_view::npos || op.type().ends_with("3d") ? 3 : 2),
        x_(Relayout(op, op.In(0), layout, ChannelsFirst(rank_))) {}
  explicit GePooling(Op& op) : GePooling(op, DeclaredLayout(op, op.In(0))) {}

  Value x() const { return x_; }
  std::string_view layout() const { return layout_; }
  Ints List(std::string_view name) const {
    return SpatialEntries(op_.IntList(name), layout_, name);
  }

  // `pads` are pairs, or else the same at both ends.
  Window WindowOf(const Ints& kernel, const Ints& strides, std::string_view padding,
                  Ints pads = {0}) const {
    Require(padding == "CALCULATED" || padding == "SAME" || padding == "VALID", "the padding ",
            padding, " is not supported");
    if (padding != "CALCULATED") pads = {0};
    if (pads.size() == 1) pads = Ints(rank_, pads[0]);
    return {kernel, strides, Ints(rank_, 1),
            pads.size() == rank_ ? Concatenated(pads, pads) : PadsFromPairs(pads),
            padding == "SAME" ? "SAME_UPPER" : "NOTSET"};
  }

  void Set(size_t index, Value value) const {
    op_.Set(index, Relayout(op_, value, ChannelsFirst(rank_), layout_));
  }

  void ReturnGlobal(Pooling::Kind kind) const {
    Set(0, op_.Onnx(kind == Pooling::kMax ? "GlobalMaxPool" : "GlobalAveragePool", {x_}));
  }

  // Sets the values, and returns the indices. A `divisor` other than 0 replaces an average's own.
  Value Return(Pooling pooling, int64_t divisor = 0) const {
    pooling.window = pooling.window.Checked();
    if (divisor != 0) pooling.kind = Pooling::kSum;
    const auto [y, indices] = ApplyPooling(op_, x_, pooling);
    Set(0, divisor == 0 ? y : WithNumber(op_, "Div", y, static_cast<double>(divisor)));
    return indices;
  }

 private:
  Op& op_;
  std::string_view layout_;
  size_t rank_;
  Value x_;
};

Pooling::Kind KindOf(const Op& op) {
  return op.type().find("Max") != std::string_view::npos ? Pooling::kMax : Pooling::kAverage;
}

// SAME fixes the size of the result either way. What VALID makes of ceil_mode is not documented.
bool RoundsUp(Op& op, std::string_view padding) {
  return padding != "VALID" && op.Bool("ceil_mode");
}

Value ProductOfSizes(Builder& builder, Value x, int64_t first_axis) {
  return builder.Onnx("ReduceProd",
                      {Slice(builder, ShapeOf(builder, x), 0, first_axis, INT64_MAX)});
}

void TensorFlowPoolToOnnx(Op& op) {
  const GePooling node(op);
  const auto list = [&](std::string_view name) {
    const Value input = op.Optional(name);
    return input ? SpatialEntries(input.ints(name), node.layout(), name) : node.List(name);
  };
  if (op.type() == "AvgPool" && AllEqual(list("ksize"), -1)) {
    op.Ignore({"strides", "padding"});
    return node.ReturnGlobal(Pooling::kAverage);
  }
  Pooling pooling{KindOf(op), node.WindowOf(list("ksize"), list("strides"), op.String("padding"))};
  if (op.type() == "MaxPoolWithArgmax") op.Ignore({"Targmax", "include_batch_in_index"});
  pooling.wants_indices = op.type() == "MaxPoolWithArgmax" && op.Wanted(1);
  Value indices = node.Return(pooling);
  if (!indices) return;
  Require(node.layout() == "NHWC", "its argmax is defined only for NHWC");
  indices = IndicesIntoTranspose(op, indices, node.x(), LayoutPermutation("NCHW", "NHWC"));
  if (!op.Bool("include_batch_in_index"))
    indices = op.Onnx("Mod", {indices, ProductOfSizes(op, node.x(), 1)});
  node.Set(1, Cast(op, indices, IndexElement(op, "Targmax")));
}

void PaddedPoolToOnnx(Op& op) {
  const GePooling node(op);
  if (op.Bool("global_pooling")) {
    op.Ignore({"ksize", "strides", "padding_mode", "pads", "ceil_mode", "exclusive"});
    return node.ReturnGlobal(KindOf(op));
  }
  const bool is_average = KindOf(op) == Pooling::kAverage;
  const std::string_view padding = op.String("padding_mode");
  node.Return({KindOf(op),
               node.WindowOf(node.List("ksize"), node.List("strides"), padding, op.IntList("pads")),
               RoundsUp(op, padding), is_average && !op.Bool("exclusive")},
              is_average ? op.Int("divisor_override") : 0);
}

void Pool3DToOnnx(Op& op) {
  const GePooling node(op);
  const bool is_average = KindOf(op) == Pooling::kAverage;
  const std::string_view padding =
      is_average && !op.Has("padding") ? "CALCULATED" : op.String("padding");
  Window window =
      node.WindowOf(node.List("ksize"), node.List("strides"), padding, op.IntList("pads"));
  if (!is_average) window.dilations = node.List("dilation");
  node.Return(
      {KindOf(op), window, RoundsUp(op, padding), is_average && op.Bool("count_include_pad")},
      is_average ? op.Int("divisor_override") : 0);
}

void CaffePoolingToOnnx(Op& op) {
  const GePooling node(op);
  const int64_t mode = op.Int("mode");
  const int64_t rounding = op.Int("ceil_mode");
  Require((mode == 0 || mode == 1) && (rounding == 0 || rounding == 1),
          "its mode and ceil_mode must be 0 or 1");
  const Pooling::Kind kind = mode == 0 ? Pooling::kMax : Pooling::kAverage;
  if (op.Bool("global_pooling")) {
    op.Ignore({"window", "stride"});
    return node.ReturnGlobal(kind);
  }
  const Window window =
      node.WindowOf(node.List("window"), node.List("stride"), "CALCULATED", op.IntList("pad"))
          .Checked();
  const bool rounds_up = rounding == 0;
  // Caffe drops such a window only if there is padding in front.
  Require(!rounds_up || window.pads[0] != 0 || window.pads[1] != 0 ||
              !MayStartBeyondInput(window, node.x()),
          "its last window may lie wholly outside its input");
  node.Return({kind, window, rounds_up, kind == Pooling::kAverage});
}

// Their argmax may be a bit mask in the device's layout, so only the values are translated.
void MaskedMaxPoolToOnnx(Op& op) {
  const GePooling node(op, LayoutOr(op.In(0), "NCHW"));
  const auto list = [&](std::string_view name) {
    const Ints entries = op.IntList(name);
    return SpatialEntries(entries, "NHWC", name, name == "pads" && entries[0] == 0 ? 0 : 1);
  };
  Window window = node.WindowOf(list("ksize"), list("strides"), "CALCULATED", list("pads"));
  window.dilations = list("dilation");
  op.Ignore({"dtype"});
  node.Return({Pooling::kMax, window, op.Bool("ceil_mode")});
}

// PyTorch's indices count within one channel of one image.
void TorchMaxPoolToOnnx(Op& op) {
  const GePooling node(op);
  Pooling pooling{.kind = Pooling::kMax,
                  .window = node.WindowOf(node.List("ksize"), node.List("strides"), "CALCULATED",
                                          node.List("pads")),
                  .rounds_up = op.Bool("ceil_mode"),
                  .wants_indices = op.Wanted(1)};
  pooling.window.dilations = node.List("dilation");
  op.Ignore({"dtype"});
  if (const Value indices = node.Return(pooling))
    node.Set(1, Cast(op, op.Onnx("Mod", {indices, ProductOfSizes(op, node.x(), 2)}),
                     IndexElement(op, "dtype")));
}

// Cell i of n covers the input from floor(i * size / n) to ceil((i + 1) * size / n).
Value PoolAxisAdaptively(Op& op, Value x, int64_t axis, int64_t count) {
  constexpr int64_t kMostCells = 1024;
  Require(count <= kMostCells, "its output_size is too large to decompose");
  const int64_t size = x.size(axis);
  Values cells;
  for (int64_t i = 0; i < count; ++i) {
    const Value cell = Slice(op, x, axis, i * size / count, (((i + 1) * size) + count - 1) / count);
    cells.push_back(op.Onnx(KindOf(op) == Pooling::kMax ? "ReduceMax" : "ReduceMean",
                            {cell, op.Int64s({axis})}));
  }
  return op.Onnx("Concat", cells, {{"axis", axis}});
}

void AdaptivePoolToOnnx(Op& op) {
  const Value input = op.In(0);
  const GePooling node =
      op.type() == "AdaptiveAvgPool3d"
          ? GePooling(op)
          : GePooling(op, LayoutOr(input, op.type().ends_with("3d") ? "NCDHW" : "NCHW"));
  const Value given = op.Optional("output_size");
  const Ints counts = given
                          ? SpatialEntries(given.ints("output_size"), node.layout(), "output_size")
                          : node.List("output_size");
  Require(std::ranges::min(counts) > 0, "its output_size must be positive");
  op.Ignore({"indices_dtype"});
  if (AllEqual(counts, 1)) return node.ReturnGlobal(KindOf(op));
  Value x = node.x();
  Ints kernel;
  for (int64_t i = 0; i < std::ssize(counts); ++i) {
    const bool is_even = x.size(i + 2) % counts[i] == 0;
    kernel.push_back(is_even ? SpatialDim(x, i).size / counts[i] : 1);
    if (!is_even && SpatialDim(x, i).known()) x = PoolAxisAdaptively(op, x, i + 2, counts[i]);
  }
  if (!AllEqual(kernel, 1))
    x = ApplyPooling(op, x, {KindOf(op), node.WindowOf(kernel, kernel, "VALID").Checked()}).values;
  node.Set(0, x);
}

void GlobalLpPoolToOnnx(Op& op) {
  const float p = op.Float("p");
  Require(p >= 1 && p <= INT16_MAX && p == std::floor(p), "its p must be a positive integer");
  op.Return(
      op.Onnx("GlobalLpPool", {RequireChannelsFirst(op.In(0))}, {{"p", static_cast<int64_t>(p)}}));
}

}  // namespace

void AddGePoolingRules(Rules& rules) {
  constexpr Evidence kInferred = Evidence::kInferred;
  for (const std::string_view type : {"MaxPool", "MaxPoolV2", "MaxPoolWithArgmax"})
    rules.FromGe(type, "MaxPool", TensorFlowPoolToOnnx);
  rules.FromGe("MaxPoolExt2", "MaxPool", TensorFlowPoolToOnnx, kInferred);
  rules.FromGe("AvgPool", "AveragePool", TensorFlowPoolToOnnx, kInferred);
  rules.FromGe("MaxPoolV3", "MaxPool", PaddedPoolToOnnx);
  rules.FromGe("AvgPoolV2", "AveragePool", PaddedPoolToOnnx);
  rules.FromGe("MaxPool3D", "MaxPool", Pool3DToOnnx);
  rules.FromGe("AvgPool3D", "AveragePool", Pool3DToOnnx);
  rules.FromGe("Pooling", "MaxPool, AveragePool", CaffePoolingToOnnx, kInferred);
  rules.FromGe("MaxPoolWithArgmaxV1", "MaxPool, if argmax is unused", MaskedMaxPoolToOnnx);
  rules.FromGe("MaxPoolWithArgmaxV2", "MaxPool, if argmax is unused", MaskedMaxPoolToOnnx,
               kInferred);
  for (const std::string_view type : {"MaxPoolWithArgmaxV3", "MaxPool3DWithArgmaxV2"})
    rules.FromGe(type, "MaxPool", TorchMaxPoolToOnnx, kInferred);
  for (const std::string_view type : {"AdaptiveAvgPool", "AdaptiveAvgPool2d", "AdaptiveAvgPool3d"})
    rules.FromGe(type, "AveragePool, or means of slices", AdaptivePoolToOnnx, kInferred);
  for (const std::string_view type : {"AdaptiveMaxPool2d", "AdaptiveMaxPool3d"}) {
    rules.FromGe(type, "MaxPool, or maxima of slices, if the indices are unused",
                 AdaptivePoolToOnnx, kInferred);
  }
  rules.FromGe("GlobalAveragePool", "GlobalAveragePool", [](Op& op) {
    op.Return(op.Onnx("GlobalAveragePool", {RequireChannelsFirst(op.In(0))}));
  });
  rules.FromGe("GlobalLpPool", "GlobalLpPool", GlobalLpPoolToOnnx);
}

}  // namespace graphport::ops
