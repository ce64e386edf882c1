#include "graphport/converters/ops/rules/convolution.h"

#include "graphport/converters/ops/idioms.h"
#include "graphport/converters/ops/rules/formulas.h"

namespace graphport::ops {
namespace {

using enum ElementType;

// Only automatic padding needs the sizes, so otherwise 1 stands in for one that is not known.
Ints KernelOf(Value filter, size_t rank, bool is_needed) {
  Ints kernel;
  for (size_t i = 0; i < rank; ++i) {
    const bool is_read = is_needed || SpatialDim(filter, i).known();
    kernel.push_back(is_read ? filter.size(static_cast<int64_t>(i) + 2) : 1);
  }
  return kernel;
}

// A list with an entry for each channel, shaped to broadcast over a result.
Value AlongChannels(Builder& builder, Value list, const Window& window) {
  return Reshape(builder, list, Concatenated({-1}, Ints(window.rank(), 1)));
}

Value ConvolveInGe(Op& op, Value x, Value filter, Value bias, const Window& window) {
  Attrs attributes = GeConvolutionAttributes(window, op.Int("group"));
  if (!window.has_explicit_pads()) attributes.emplace_back("auto_pad", window.auto_pad);
  return WindowedGe(op, window.rank() == 3 ? "Conv3D" : "Conv2D",
                    {WindowOperand(op, x, window), WindowOperand(op, filter, window), bias},
                    attributes, window, op.OutType()->element);
}

void ConvToGe(Op& op) {
  Value x = op.In(0);
  Window window = ReadFilterWindow(op, op.In(1)).Unambiguous(x).Resolved(x);
  if (window.auto_pad == "SAME_LOWER") {
    x = Padded(op, x, window);
    window = window.Unpadded();
  }
  op.Return(ConvolveInGe(op, x, op.In(1), op.Optional(2), window));
}

// An operand moved into int8, which is all that GE convolves. A zero point of 0 is omitted.
struct Quantised {
  Value values;
  Value zero_point;
};

Quantised AsSigned(Builder& builder, Value values, Value zero_point) {
  constexpr int64_t kShift = 128;
  const int64_t shift = values.element() == kUint8 ? kShift : 0;
  const auto moved = [&](Value value) {
    if (shift == 0) return value;
    return Cast(builder, WithNumber(builder, "Sub", Cast(builder, value, kInt32), kShift), kInt8);
  };
  std::optional<Ints> points = zero_point ? zero_point.KnownInts() : Ints{0};
  if (!points) return {moved(values), moved(zero_point)};
  for (int64_t& point : *points) point -= shift;
  return {moved(values),
          AllEqual(*points, 0) ? Value() : builder.Constant(*points, kInt8, {std::ssize(*points)})};
}

// With zero points a and b, sum((x - a) * (w - b)) = sum(x * w) - b * sum(x) - a * sum(w - b).
void ConvIntegerToGe(Op& op) {
  auto [x, a] = AsSigned(op, op.In(0), op.Optional(2));
  const auto [filter, b] = AsSigned(op, op.In(1), op.Optional(3));
  Window window = ReadFilterWindow(op, filter).Unambiguous(x).Resolved(x);
  if (a) a = AsScalar(op, a);
  if (a || window.auto_pad == "SAME_LOWER") {
    x = Padded(op, x, window, a);
    window = window.Unpadded();
  }
  Value y = ConvolveInGe(op, x, filter, {}, window);
  Value centred = a ? Cast(op, filter, kInt32) : Value();
  if (b) {
    const Value points = AlongChannels(op, Cast(op, b, kInt32), window);
    const Value ones = op.Onnx("Expand", {op.Scalar(1, kInt8), ShapeOf(op, filter)});
    y = op.Onnx("Sub", {y, op.Onnx("Mul", {ConvolveInGe(op, x, ones, {}, window), points})});
    if (a) centred = op.Onnx("Sub", {centred, Unsqueeze(op, points, {1})});
  }
  if (a) {
    const Value sums =
        op.Onnx("ReduceSum", {centred, op.Int64s(Iota(1, filter.rank()))}, {{"keepdims", 0}});
    y = op.Onnx("Sub", {y, op.Onnx("Mul", {AlongChannels(op, sums, window), Cast(op, a, kInt32)})});
  }
  op.Return(y);
}

// Where each tap of the window lies without its offset, as (row, column): [taps, rows, columns, 2]
// in three parts that broadcast.
Values TapPositions(Builder& builder, const Window& window, const Ints& sizes,
                    ElementType element) {
  const auto ramp = [&](size_t axis, int64_t count, int64_t step, int64_t first) {
    const Value steps = builder.Onnx(
        "Range", {builder.Int64(first), builder.Int64(first + ProductOf({count, step})),
                  builder.Int64(step)});
    const Value unit = builder.Constant(axis == 0 ? Ints{1, 0} : Ints{0, 1}, element, {2});
    const Ints shape = axis == 0 ? Ints{-1, 1, 1} : Ints{-1, 1};
    return builder.Onnx("Mul", {Reshape(builder, Cast(builder, steps, element), shape), unit});
  };
  const Value taps = builder.Onnx("Add", {ramp(0, window.kernel[0], window.dilations[0], 0),
                                          ramp(1, window.kernel[1], window.dilations[1], 0)});
  return {Reshape(builder, taps, {-1, 1, 1, 2}),
          ramp(0, sizes[0], window.strides[0], -window.pads[0]),
          ramp(1, sizes[1], window.strides[1], -window.pads[1])};
}

// Samples every tap into a channel of its own, which leaves a 1 x 1 convolution.
void DeformConvToGe(Op& op) {
  const Value x = op.In(0);
  const Value filter = op.In(1);
  const Value offsets = op.In(2);
  Require(x.rank() == 4, "only images with two spatial axes are supported");
  const Window window =
      Window{op.IntList("kernel_shape", KernelOf(filter, 2, true)), op.IntList("strides", {1, 1}),
             op.IntList("dilations", {1, 1}), op.IntList("pads", {0, 0, 0, 0})}
          .Checked();
  const int64_t groups = op.Int("offset_group");
  Require(groups > 0 && x.size(1) % groups == 0, "its offset_group does not divide its channels");
  const Ints sizes = {offsets.size(2), offsets.size(3)};
  const int64_t taps = ProductOf(window.kernel);
  const int64_t cells = ProductOf(sizes);
  const ElementType element = WideFloat(x.element());

  Value grid = Reshape(op, Cast(op, offsets, element), {-1, taps, 2, sizes[0], sizes[1]});
  grid = Transpose(op, grid, {0, 1, 3, 4, 2});
  for (const Value part : TapPositions(op, window, sizes, element))
    grid = op.Onnx("Add", {grid, part});
  // GridSample takes (column, row), from -1 to 1 across the image.
  grid = op.Onnx("Div", {WithNumber(op, "Add", WithNumber(op, "Mul", grid, 2), 1),
                         op.Constant(Ints{x.size(2), x.size(3)}, element, {2})});
  grid = op.Onnx("Gather", {WithNumber(op, "Sub", grid, 1), op.Int64s({1, 0})}, {{"axis", 4}});

  const Value images =
      Reshape(op, Cast(op, x, element), {-1, x.size(1) / groups, x.size(2), x.size(3)});
  Value samples = op.Onnx("GridSample", {images, Reshape(op, grid, {-1, taps, cells, 2})});
  samples = Cast(op, samples, x.element());
  if (const Value mask = op.Optional(4))
    samples = op.Onnx("Mul", {samples, Reshape(op, mask, {-1, 1, taps, cells})});
  op.Return(op.Onnx("Conv",
                    {Reshape(op, samples, {-1, ProductOf({x.size(1), taps}), sizes[0], sizes[1]}),
                     Reshape(op, filter, {filter.size(0), -1, 1, 1}), op.Optional(3)},
                    {{"group", op.Int("group")}}));
}

// ONNX's auto_pad for a GE node. Several attributes override `pads`, the later ones first.
std::string_view PaddingOf(Op& op, const Ints& pairs) {
  std::string_view mode = !pairs.empty() && AllEqual(pairs, -1) ? "SAME" : "NOTSET";
  for (const std::string_view name : {"pad_mode", "padding", "auto_pad"}) {
    const std::string_view given = op.Has(name) ? op.String(name) : "";
    if (!given.empty() && given != "SPECIFIC" && given != "EXPLICIT" && given != "NOTSET")
      mode = given;
  }
  return mode == "SAME" ? "SAME_UPPER" : mode;
}

void ConvToOnnx(Op& op) {
  const GeConvolution conv(op, "x", /*is_transposed=*/false);
  const bool is_integer = IsInteger(conv.x.element());
  const int64_t fill = is_integer ? op.Int("offset_x") : 0;
  Value x = conv.x;
  Window window = conv.window.Resolved(x);
  // ONNX Runtime cannot combine dilations with auto_pad.
  if (fill != 0 || window.MayCrop(x) ||
      (!window.has_explicit_pads() && !AllEqual(window.dilations, 1))) {
    x = Padded(op, x, window, op.Constant(Ints{fill}, x.element(), {}));
    window = window.Unpadded();
  }
  Attrs attributes = window.OnnxAttributes();
  attributes.emplace_back("group", conv.groups);
  const Value bias = op.Optional("bias");
  Value y = is_integer
                ? op.Onnx("ConvInteger", {x, conv.filter}, attributes)
                : op.Onnx("Conv", {x, conv.filter, bias ? Cast(op, bias, x.element()) : bias},
                          attributes);
  if (is_integer && bias) y = op.Onnx("Add", {y, AlongChannels(op, bias, window)});
  op.Return(conv.InOwnLayout(op, y));
}

}  // namespace

Window ReadFilterWindow(Op& op, Value filter) {
  if (op.Has("kernel_shape")) return ReadWindow(op, op.IntList("kernel_shape"));
  Require(filter.rank() > 2, "its filter has no spatial axes");
  const bool is_needed = op.String("auto_pad").starts_with("SAME") || op.Has("output_shape");
  return ReadWindow(op, KernelOf(filter, filter.rank() - 2, is_needed));
}

Attrs GeConvolutionAttributes(const Window& window, int64_t groups) {
  const Window wide = window.Widened();
  // Pads of -1 are GE's own way to say SAME_UPPER, and survive the loss of auto_pad.
  return {{"strides", Concatenated({1, 1}, wide.strides)},
          {"dilations", Concatenated({1, 1}, wide.dilations)},
          {"pads", wide.has_explicit_pads() ? PadsAsPairs(wide.pads) : Ints(wide.pads.size(), -1)},
          {"groups", groups}};
}

GeConvolution::GeConvolution(Op& op, std::string_view data_port, bool is_transposed)
    : layout(ConvolutionLayout(op, op.In(data_port))), filter(op.In("filter")) {
  const size_t rank = op.type().starts_with("Conv3D") ? 3 : 2;
  const std::string_view standard = ChannelsFirst(rank);
  x = Relayout(op, op.In(data_port), layout, standard);
  Require(filter.layout() != "ND" || layout == standard, "its filter has no layout");
  std::string_view filter_layout = filter.layout() == "ND" ? standard : filter.layout();
  if (op.type().starts_with("Depthwise")) {
    // The filter is [H, W, C, K] or already [H, W, 1, C * K], in some order.
    groups = filter.size(LayoutPermutation(filter_layout, standard)[1]);
    if (groups != 1) {
      filter = Reshape(op, Relayout(op, filter, filter_layout, "HWCN"), {0, 0, 1, -1});
      filter_layout = "HWCN";
    } else {
      Require(!is_transposed, "the number of its groups is not known");
      groups = x.size(1);
    }
  } else {
    groups = op.Int("groups");
  }
  Require(groups > 0, "its groups must be positive");
  filter = Relayout(op, filter, filter_layout, standard);

  op.Ignore({"enable_hf32"});  // It only allows the device to round more.
  const std::string_view mode = PaddingOf(op, op.IntList("pads", {}));
  const bool needs_kernel = mode.starts_with("SAME") || is_transposed;
  window = Window{KernelOf(filter, rank, needs_kernel),
                  SpatialEntries(op.IntList("strides"), layout, "strides"),
                  SpatialEntries(op.IntList("dilations"), layout, "dilations"),
                  mode == "NOTSET" ? PadsFromPairs(op.IntList("pads")) : Ints(2 * rank, 0), mode}
               .Checked();
}

Value GeConvolution::InOwnLayout(Builder& builder, Value y) const {
  return Relayout(builder, y, ChannelsFirst(window.rank()), layout);
}

void AddConvolutionRules(Rules& rules) {
  rules.FromOnnx("Conv", "Conv2D, Conv3D", ConvToGe);
  rules.FromOnnx("ConvInteger", "Conv2D or Conv3D on int8, with terms for the zero points",
                 ConvIntegerToGe, Evidence::kInferred);
  rules.FromOnnx("DeformConv", "GridSampler2D and Conv2D", DeformConvToGe, Evidence::kInferred);
  for (const std::string_view type : {"Conv2D", "Conv2DV2", "Conv3D", "DepthwiseConv2D"})
    rules.FromGe(type, "Conv, ConvInteger", ConvToOnnx);
  rules.FromGe("Conv3DV2", "Conv, ConvInteger", ConvToOnnx, Evidence::kInferred);
  AddTransposedConvolutionRules(rules);
}

}  // namespace graphport::ops
