#include "graphport/converters/ops/idioms.h"
#include "graphport/converters/ops/rules.h"
#include "graphport/converters/ops/rules/windows.h"

namespace graphport::ops {
namespace {

void PoolToGe(Op& op) {
  const Value x = op.In(0);
  const Window window = ReadWindow(op, x, op.IntList("kernel_shape"));
  Require(window.kernel.size() == 2, "only windows over two axes are supported");
  Require(AllEqual(window.dilations, 1), "GE's pooling has no dilations");
  Require(window.auto_pad != "SAME_LOWER",
          "SAME_LOWER with a stride needs known sizes (see --input-shape)");
  Attrs attributes = {{"ksize", Concatenated({1, 1}, window.kernel)},
                      {"strides", Concatenated({1, 1}, window.strides)},
                      {"padding_mode", window.auto_pad == "NOTSET" ? "CALCULATED" : "SAME"},
                      {"pads", PadsAsPairs(window.pads)},
                      {"ceil_mode", op.Bool("ceil_mode")},
                      {"data_format", "NCHW"}};
  const bool is_max = op.type() == "MaxPool";
  if (!is_max) attributes.emplace_back("exclusive", !op.Bool("count_include_pad"));
  op.Return(op.Ge(is_max ? "MaxPoolV3" : "AvgPoolV2", {x.As("NCHW")}, attributes,
                  op.WithLayout(op.OutType(), "NCHW")));
}

void PoolToOnnx(Op& op) {
  const bool is_max = op.type() == "MaxPoolV3";
  const std::string_view layout = DeclaredLayout(op, op.In(0));
  const Value x = Relayout(op, op.In(0), layout, "NCHW");
  if (op.Bool("global_pooling")) {
    op.Ignore({"ksize", "strides", "padding_mode", "pads", "ceil_mode", "exclusive"});
    return op.Return(
        Relayout(op, op.Onnx(is_max ? "GlobalMaxPool" : "GlobalAveragePool", {x}), "NCHW", layout));
  }
  Attrs attributes = {{"kernel_shape", SpatialEntries(op.IntList("ksize"), layout, "ksize")},
                      {"strides", SpatialEntries(op.IntList("strides"), layout, "strides")}};
  const std::string_view mode = op.String("padding_mode");
  if (mode == "CALCULATED") {
    attributes.emplace_back("pads", PadsFromPairs(op.IntList("pads")));
    attributes.emplace_back("ceil_mode", op.Bool("ceil_mode"));
  } else {
    Require(mode == "SAME" || mode == "VALID", "the padding ", mode, " is not supported");
    op.Ignore({"pads"});
    attributes.emplace_back("auto_pad", mode == "SAME" ? "SAME_UPPER" : "VALID");
  }
  if (!is_max) attributes.emplace_back("count_include_pad", !op.Bool("exclusive"));
  op.Return(
      Relayout(op, op.Onnx(is_max ? "MaxPool" : "AveragePool", {x}, attributes), "NCHW", layout));
}

void GlobalAveragePoolToOnnx(Op& op) {
  const Value x = op.In(0);
  Require(x.layout() == "ND" || x.layout().starts_with("NC"), "the layout ", x.layout(),
          " is not supported");
  op.Return(op.Onnx("GlobalAveragePool", {x}));
}

}  // namespace

void AddPoolingRules(Rules& rules) {
  rules.FromOnnx("MaxPool", "MaxPoolV3", PoolToGe);
  rules.FromOnnx("AveragePool", "AvgPoolV2", PoolToGe);
  rules.FromOnnx("GlobalAveragePool", "GlobalAveragePool",
                 [](Op& op) { op.ReturnGe("GlobalAveragePool", {op.In(0)}); });
  rules.FromGe("MaxPoolV3", "MaxPool", PoolToOnnx);
  rules.FromGe("AvgPoolV2", "AveragePool", PoolToOnnx);
  rules.FromGe("GlobalAveragePool", "GlobalAveragePool", GlobalAveragePoolToOnnx);
}

}  // namespace graphport::ops
