#include "graphport/converters/ops/idioms.h"
#include "graphport/converters/ops/rules.h"
#include "graphport/converters/ops/rules/windows.h"

namespace graphport::ops {
namespace {

Attrs OnnxAttributes(const Window& window, int64_t groups) {
  return {
      {"strides", window.strides},
      {"dilations", window.dilations},
      {"group", groups},
      window.auto_pad == "NOTSET" ? Attr("pads", window.pads) : Attr("auto_pad", window.auto_pad)};
}

void ConvToGe(Op& op) {
  const Value x = op.In(0);
  const Value filter = op.In(1);
  Ints kernel = op.IntList("kernel_shape", {});
  for (int64_t axis = 2; !op.Has("kernel_shape") && axis < filter.rank(); ++axis)
    kernel.push_back(filter.size(axis));
  const Window window = ReadWindow(op, x, kernel);
  if (kernel.size() == 1) {
    Attrs attributes = OnnxAttributes(window.Widened(), op.Int("group"));
    attributes.emplace_back("kernel_shape", window.Widened().kernel);
    const Value y = op.Onnx(
        "Conv", {Unsqueeze(op, x, {2}), Unsqueeze(op, filter, {2}), op.Optional(2)}, attributes);
    return op.Return(Squeeze(op, y, {2}));
  }
  const std::string_view layout = ChannelsFirst(kernel.size());
  Attrs attributes = {{"strides", Concatenated({1, 1}, window.strides)},
                      {"dilations", Concatenated({1, 1}, window.dilations)},
                      {"groups", op.Int("group")},
                      {"data_format", layout}};
  // Pads of -1 are GE's own way to say SAME_UPPER, and survive the loss of auto_pad.
  const bool is_dynamic = window.auto_pad != "NOTSET";
  Require(window.auto_pad != "SAME_LOWER",
          "SAME_LOWER with a stride needs known sizes (see --input-shape)");
  attributes.emplace_back("pads",
                          is_dynamic ? Ints(window.pads.size(), -1) : PadsAsPairs(window.pads));
  if (is_dynamic) attributes.emplace_back("auto_pad", window.auto_pad);
  op.ReturnGe(kernel.size() == 2 ? "Conv2D" : "Conv3D",
              {x.As(layout), filter.As(layout), op.Optional(2)}, attributes, layout);
}

// Two undeclared attributes override `pads`.
Attr PaddingOf(Op& op) {
  const Ints pairs = op.IntList("pads", {});
  std::string_view mode = op.Has("auto_pad") ? op.String("auto_pad") : "";
  const std::string_view padding = op.Has("padding") ? op.String("padding") : "";
  if (mode.empty() || mode == "NOTSET") mode = padding == "EXPLICIT" ? "" : padding;
  if (mode == "SAME" || (mode.empty() && !pairs.empty() && AllEqual(pairs, -1)))
    mode = "SAME_UPPER";
  if (mode.empty()) return {"pads", PadsFromPairs(op.IntList("pads"))};
  Require(mode == "VALID" || mode == "SAME_UPPER" || mode == "SAME_LOWER", "the padding ", mode,
          " is not supported");
  return {"auto_pad", mode};
}

void ConvToOnnx(Op& op) {
  const Value x = op.In("x");
  const Value filter = op.In("filter");
  const std::string_view layout = ConvolutionLayout(op, x);
  const std::string_view standard = ChannelsFirst(op.type() == "Conv3D" ? 3 : 2);
  Require(filter.layout() != "ND" || layout == standard, "its filter has no layout");
  const Attrs attributes = {
      {"strides", SpatialEntries(op.IntList("strides"), layout, "strides")},
      {"dilations", SpatialEntries(op.IntList("dilations"), layout, "dilations")},
      {"group", op.Int("groups")},
      PaddingOf(op)};
  const Values inputs = {
      Relayout(op, x, layout, standard),
      Relayout(op, filter, filter.layout() == "ND" ? standard : filter.layout(), standard),
      op.Optional("bias")};
  op.Return(Relayout(op, op.Onnx("Conv", inputs, attributes), standard, layout));
}

}  // namespace

void AddConvolutionRules(Rules& rules) {
  rules.FromOnnx("Conv", "Conv2D, Conv3D", ConvToGe);
  rules.FromGe("Conv2D", "Conv", ConvToOnnx);
  rules.FromGe("Conv3D", "Conv", ConvToOnnx);
}

}  // namespace graphport::ops
