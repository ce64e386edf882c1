#include "graphport/converters/ops/idioms.h"
#include "graphport/converters/ops/rules.h"
#include "graphport/converters/ops/rules/formulas.h"
#include "graphport/converters/ops/rules/windows.h"

namespace graphport::ops {
namespace {

using enum ElementType;

// Values of GE's roi_end_mode.
constexpr int64_t kOutputHalfPixel = 0;
constexpr int64_t kHalfPixel = 2;

void RoiAlignToGe(Op& op) {
  constexpr int kHalfPixelOpset = 16;
  constexpr int64_t kExactInAnyFloat = 256;
  const Value x = op.In(0);
  const std::string_view coordinates = op.opset() < kHalfPixelOpset
                                           ? "output_half_pixel"
                                           : op.String("coordinate_transformation_mode");
  Require(coordinates == "half_pixel" || coordinates == "output_half_pixel",
          "its coordinate_transformation_mode is not one of ONNX's");
  Require(BitWidth(x.element()) > 16 || x.size(0) <= kExactInAnyFloat,
          "its batch indices do not fit the type of its boxes");
  const Value images = Unsqueeze(op, Cast(op, op.In(2), x.element()), {1});
  op.ReturnGe("ROIAlign", {x.As("NCHW"), op.Onnx("Concat", {images, op.In(1)}, {{"axis", 1}})},
              {{"spatial_scale", op.Float("spatial_scale")},
               {"pooled_height", op.Int("output_height")},
               {"pooled_width", op.Int("output_width")},
               {"sample_num", op.Int("sampling_ratio")},
               {"roi_end_mode", coordinates == "half_pixel" ? kHalfPixel : kOutputHalfPixel}},
              "NCHW");
}

// Rows of [image, x0, y0, x1, y1], in the features' type.
Value RegionsOf(Op& op, Value features) {
  const Value rois = op.In("rois");
  Require(rois.rank() == 2 && (!rois.dim(1).known() || rois.size(1) == 5),
          "its rois are not rows of five numbers");
  return Cast(op, rois, features.element());
}

void RoiAlignToOnnx(Op& op) {
  const std::string_view layout = LayoutOr(op.In(0), "NCHW");
  const Value x = Relayout(op, op.In(0), layout, "NCHW");
  const int64_t mode = op.Int("roi_end_mode");
  Require(mode == kOutputHalfPixel || mode == kHalfPixel, "its roi_end_mode ", mode,
          " has no counterpart in ONNX");
  Require(op.Int("sample_num") >= 0, "its sample_num is negative");
  // ONNX Runtime has no kernel for 16-bit floats.
  const Value wide = x.element() == kFloat64 ? x : Cast(op, x, kFloat32);
  const Value rois = RegionsOf(op, wide);
  const Value images = Cast(op, op.Onnx("Gather", {rois, op.Int64(0)}, {{"axis", 1}}), kInt64);
  const Value y = op.Onnx("RoiAlign", {wide, Slice(op, rois, 1, 1, 5), images},
                          {{"spatial_scale", op.Float("spatial_scale")},
                           {"output_height", op.Int("pooled_height")},
                           {"output_width", op.Int("pooled_width")},
                           {"sampling_ratio", op.Int("sample_num")},
                           {"coordinate_transformation_mode",
                            mode == kHalfPixel ? "half_pixel" : "output_half_pixel"}});
  op.Return(Relayout(op, Cast(op, y, x.element()), "NCHW", layout));
}

void MaxRoiPoolToGe(Op& op) {
  const Ints sizes = op.IntList("pooled_shape");
  Require(sizes.size() == 2, "its pooled_shape needs 2 entries");
  op.ReturnGe("ROIPooling", {op.In(0).As("NCHW"), op.In(1)},
              {{"pooled_h", sizes[0]},
               {"pooled_w", sizes[1]},
               {"spatial_scale_h", op.Float("spatial_scale")},
               {"spatial_scale_w", op.Float("spatial_scale")}},
              "NCHW");
}

void RoiPoolingToOnnx(Op& op) {
  const Value x = RequireChannelsFirst(op.In("x"));
  const float height = op.Float("spatial_scale_h");
  const float width = op.Float("spatial_scale_w");
  Value rois = RegionsOf(op, x);
  if (height != width) {
    rois = op.Onnx("Mul",
                   {rois, op.Constant(Numbers{1, width, height, width, height}, x.element(), {5})});
  }
  op.Return(op.Onnx("MaxRoiPool", {x, rois},
                    {{"pooled_shape", Ints{op.Int("pooled_h"), op.Int("pooled_w")}},
                     {"spatial_scale", height == width ? height : 1.0F}}));
}

int64_t BoxFormatOf(Op& op) {
  const int64_t format = op.Int("center_point_box");
  Require(format == 0 || format == 1, "its center_point_box must be 0 or 1");
  return format;
}

void SuppressionToGe(Op& op) {
  const Value rows =
      op.Ge("NonMaxSuppressionV6", op.Inputs(), {{"center_point_box", BoxFormatOf(op)}},
            op.WithElement(op.OutType(), kInt32));
  op.Return(Cast(op, rows, kInt64));
}

// Rows of [image, class, box], as int32.
Value Suppress(Op& op, Value boxes, Value scores, int64_t box_format) {
  const auto input = [&](std::string_view port, ElementType element) {
    return op.Optional(port) ? Cast(op, op.In(port), element) : Value();
  };
  const Value overlap = op.type() == "NonMaxSuppression"
                            ? op.Scalar(op.Float("iou_threshold"), kFloat32)
                            : input("iou_threshold", kFloat32);
  const Value rows =
      op.Onnx("NonMaxSuppression",
              {Cast(op, boxes, kFloat32), Cast(op, scores, kFloat32),
               input("max_output_size", kInt64), overlap, input("score_threshold", kFloat32)},
              {{"center_point_box", box_format}});
  return Cast(op, rows, kInt32);
}

// TensorFlow's forms have one image and one class.
void SingleSuppressionToOnnx(Op& op) {
  const Value rows =
      Suppress(op, Unsqueeze(op, op.In("boxes"), {0}), Unsqueeze(op, op.In("scores"), {0, 1}), 0);
  Value boxes = op.Onnx("Gather", {rows, op.Int64(2)}, {{"axis", 1}});
  if (op.Wanted(1)) op.Set(1, Cast(op, op.Onnx("Size", {boxes}), kInt32));
  if (op.Has("pad_to_max_output_size") && op.Bool("pad_to_max_output_size")) {
    const Value missing =
        op.Onnx("Sub", {AsInt64List(op, op.In("max_output_size")), ShapeOf(op, boxes)});
    boxes = op.Onnx("Pad", {boxes, op.Onnx("Concat", {op.Int64s({0}), missing}, {{"axis", 0}})});
  }
  op.Return(boxes);
}

}  // namespace

void AddDetectionRules(Rules& rules) {
  rules.FromOnnx("RoiAlign", "ROIAlign, for mode avg", RoiAlignToGe);
  rules.FromOnnx("MaxRoiPool", "ROIPooling", MaxRoiPoolToGe);
  rules.FromOnnx("NonMaxSuppression", "NonMaxSuppressionV6", SuppressionToGe);
  rules.FromGe("ROIAlign", "RoiAlign, for roi_end_mode 0 and 2", RoiAlignToOnnx);
  rules.FromGe("ROIPooling", "MaxRoiPool", RoiPoolingToOnnx);
  rules.FromGe("NonMaxSuppressionV6", "NonMaxSuppression", [](Op& op) {
    op.Return(Suppress(op, op.In("boxes"), op.In("scores"), BoxFormatOf(op)));
  });
  rules.FromGe("NonMaxSuppressionV3", "NonMaxSuppression", SingleSuppressionToOnnx);
  for (const std::string_view type :
       {"NonMaxSuppression", "NonMaxSuppressionV2", "NonMaxSuppressionV4"})
    rules.FromGe(type, "NonMaxSuppression", SingleSuppressionToOnnx, Evidence::kInferred);
}

}  // namespace graphport::ops
