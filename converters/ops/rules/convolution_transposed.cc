#include <algorithm>

#include "graphport/converters/ops/idioms.h"
#include "graphport/converters/ops/rules/convolution.h"

namespace graphport::ops {
namespace {

struct Transposed {
  Value x;
  Value filter;
  Value bias;
  int64_t groups;
  Window window;
  Ints output_padding;
  Value sizes;  // Of the result's spatial axes, if the node prescribes them.

  // Replaces `sizes` and auto_pad by pads and output_padding. False if that must wait for run time.
  bool Settle();
  Value InOnnx(Builder& builder) const;
  Value CroppedAtRunTime(Builder& builder) const;
};

bool Transposed::Settle() {
  const size_t rank = window.rank();
  Require(
      output_padding.size() == rank &&
          std::ranges::all_of(output_padding, [](int64_t p) { return p >= 0 && p < INT32_MAX; }),
      "its output_padding is malformed");
  if (!sizes && window.has_explicit_pads()) return true;
  const std::optional<Ints> wanted = sizes ? sizes.KnownInts() : window.strides;
  for (size_t i = 0; sizes && i < rank; ++i) {
    if (!wanted || !SpatialDim(x, i).known()) return false;
  }
  Require(wanted && wanted->size() == rank, "its output shape needs ", rank, " spatial sizes");
  for (size_t i = 0; i < rank; ++i) {
    // SAME multiplies a size by the stride, so any size gives the same pads as 1 does.
    const int64_t steps = sizes ? SpatialDim(x, i).size - 1 : 0;
    const int64_t size = std::clamp<int64_t>((*wanted)[i], 0, INT64_MAX / 4);
    const int64_t excess = (steps * window.strides[i]) + window.extent(i) - size;
    if (!window.has_explicit_pads()) window.SplitPadding(i, excess + output_padding[i]);
    output_padding[i] = window.pads[i] + window.pads[i + rank] - excess;
    Require(output_padding[i] >= 0 &&
                output_padding[i] < std::max(window.strides[i], window.dilations[i]),
            "its output shape does not fit its input and window");
  }
  window.auto_pad = "NOTSET";
  return true;
}

Value Transposed::InOnnx(Builder& builder) const {
  Attrs attributes = window.OnnxAttributes();
  attributes.emplace_back("group", groups);
  if (!AllEqual(output_padding, 0)) attributes.emplace_back("output_padding", output_padding);
  return builder.Onnx("ConvTranspose", {x, filter, bias}, attributes);
}

// Computes the largest result that the window allows, and cuts out the one that is asked for.
Value Transposed::CroppedAtRunTime(Builder& builder) const {
  const auto rank = static_cast<int64_t>(window.rank());
  Transposed largest = *this;
  largest.window = window.Unpadded();
  Ints surplus;
  for (int64_t i = 0; i < rank; ++i) {
    largest.output_padding[i] = std::max(window.strides[i] - 1, output_padding[i]);
    surplus.push_back(largest.output_padding[i] - output_padding[i]);
  }
  const Value y = largest.InOnnx(builder);
  Value starts = builder.Int64s({window.pads.begin(), window.pads.begin() + rank});
  if (!window.has_explicit_pads()) {
    Value total = builder.Onnx("Sub", {SpatialSizes(builder, y, rank), builder.Int64s(surplus)});
    total = WithNumber(builder, "Max", builder.Onnx("Sub", {total, sizes}), 0);
    if (window.auto_pad == "SAME_LOWER") total = WithNumber(builder, "Add", total, 1);
    starts = WithNumber(builder, "Div", total, 2);
  }
  return builder.Onnx("Slice", {y, starts, builder.Onnx("Add", {starts, sizes}),
                                builder.Int64s(Iota(2, rank + 2))});
}

// `output_shape` sets the pads aside, and crops like SAME_LOWER unless it is told otherwise.
void ApplyOutputShape(Builder& builder, const Ints& sizes, Transposed& conv) {
  conv.sizes = builder.Int64s(sizes);
  if (conv.window.has_explicit_pads()) conv.window.auto_pad = "SAME_LOWER";
}

void ConvTransposeToGe(Op& op) {
  const Window read = ReadFilterWindow(op, op.In(1));
  const Ints none(read.rank(), 0);
  Transposed conv{op.In(0),        op.In(1), op.Optional(2),
                  op.Int("group"), read,     op.IntList("output_padding", none)};
  if (op.Has("output_shape")) ApplyOutputShape(op, op.IntList("output_shape"), conv);
  const bool is_same = !conv.sizes && !read.has_explicit_pads();
  Require(!is_same || conv.output_padding == none,
          "ONNX and its runtimes disagree on output_padding with auto_pad");
  if (!conv.Settle()) return op.Return(conv.CroppedAtRunTime(op));
  // ONNX does not make up for a kernel that is shorter than the stride.
  if (is_same) conv.output_padding = none;

  const Window& window = conv.window;
  const size_t ge_rank = window.Widened().rank() + 2;
  Ints input_size(ge_rank, 0);
  if (ElementCount(*op.OutType())) {
    input_size.clear();
    for (const Dim& dim : op.OutType()->shape.value_or(Shape())) input_size.push_back(dim.size);
    if (window.rank() == 1) input_size.insert(input_size.begin() + 2, 1);
  }
  Attrs attributes = GeConvolutionAttributes(window, conv.groups);
  attributes.emplace_back("output_padding",
                          Concatenated(Ints(ge_rank - window.rank(), 0), conv.output_padding));
  op.Return(WindowedGe(op, window.rank() == 3 ? "Conv3DTranspose" : "Conv2DTranspose",
                       {op.Int64s(input_size), WindowOperand(op, conv.x, window),
                        WindowOperand(op, conv.filter, window), conv.bias},
                       attributes, window, conv.x.element()));
}

// The spatial part of `input_size`, which is the shape of the result. Nothing if it is left open.
Value PrescribedSizes(Op& op, std::string_view layout, size_t rank) {
  const Value input = op.Optional("input_size");
  std::optional<Ints> shape = input ? input.KnownInts() : op.IntList("input_size", {});
  if (input && input.is_absent()) {
    shape.emplace();
    for (const Dim& dim : op.OutType()->shape.value_or(Shape())) shape->push_back(dim.size);
  }
  const Ints order = LayoutPermutation(layout, ChannelsFirst(rank));
  const Ints axes(order.begin() + 2, order.end());
  if (!shape) return op.Onnx("Gather", {AsInt64List(op, input), op.Int64s(axes)});
  Ints sizes;
  for (const int64_t axis : shape->empty() ? Ints() : axes) sizes.push_back((*shape)[axis]);
  if (!sizes.empty() && std::ranges::min(sizes) > 0) return op.Int64s(sizes);
  Require(!input || !input.is_absent(), "its input_size is a constant that the file leaves out");
  Require(AllEqual(sizes, 0) || AllEqual(sizes, -1), "its input_size is only partly set");
  return {};
}

void ConvTransposeToOnnx(Op& op) {
  const GeConvolution read(op, op.Optional("x") ? "x" : "out_backprop", /*is_transposed=*/true);
  const Value bias = op.Optional("bias");
  Transposed conv{
      read.x,
      read.filter,
      bias ? Cast(op, bias, read.x.element()) : bias,
      read.groups,
      read.window,
      SpatialEntries(op.IntList("output_padding", {0}), read.layout, "output_padding", 0),
      PrescribedSizes(op, read.layout, read.window.rank())};
  if (const Ints sizes = op.IntList("output_shape", {}); !AllEqual(sizes, 0))
    ApplyOutputShape(op, sizes, conv);
  op.Return(read.InOwnLayout(op, conv.Settle() ? conv.InOnnx(op) : conv.CroppedAtRunTime(op)));
}

}  // namespace

void AddTransposedConvolutionRules(Rules& rules) {
  rules.FromOnnx("ConvTranspose", "Conv2DTranspose, Conv3DTranspose", ConvTransposeToGe);
  for (const std::string_view type : {"Conv2DTranspose", "Conv2DTransposeD", "Conv2DBackpropInput",
                                      "Conv2DBackpropInputD", "Conv3DTranspose", "Deconvolution"})
    rules.FromGe(type, "ConvTranspose", ConvTransposeToOnnx);
  for (const std::string_view type :
       {"Conv3DTransposeD", "Conv3DTransposeV2", "Conv3DBackpropInput", "Conv3DBackpropInputD",
        "Conv3DBackpropInputV2", "DepthwiseConv2DBackpropInput", "DepthwiseConv2DBackpropInputD"})
    rules.FromGe(type, "ConvTranspose", ConvTransposeToOnnx, Evidence::kInferred);
}

}  // namespace graphport::ops
