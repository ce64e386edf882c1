#include "graphport/converters/ops/rules/resize.h"

#include <algorithm>
#include <cmath>

#include "graphport/converters/ops/idioms.h"
#include "graphport/converters/ops/rules/formulas.h"
#include "graphport/converters/ops/rules/windows.h"

namespace graphport::ops {
namespace {

using enum ElementType;

std::string_view OneOf(Op& op, std::string_view name,
                       std::initializer_list<std::string_view> values) {
  const std::string_view value = op.String(name);
  Require(std::ranges::count(values, value) != 0, "its ", name, " ", value, " is not supported");
  return value;
}

// An empty tensor stands for an omitted input.
Value NonEmpty(Value value) { return value && ElementCount(*value.type()) != 0 ? value : Value(); }

// The two families' Resize have these in common.
Resizing ReadResize(Op& op) {
  Resizing resizing{
      op.In(0),
      NonEmpty(op.Optional(1)),
      NonEmpty(op.Optional(2)),
      NonEmpty(op.Optional(3)),
      OneOf(op, "mode", {"nearest", "linear", "cubic"}),
      OneOf(op, "coordinate_transformation_mode",
            {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners",
             "asymmetric", "tf_half_pixel_for_nn", "tf_crop_and_resize"}),
      OneOf(op, "nearest_mode", {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"}),
      op.Float("cubic_coeff_a"),
      op.Bool("exclude_outside"),
      op.Float("extrapolation_value")};
  Require(resizing.scales || resizing.sizes, "it has neither scales nor sizes");
  if (resizing.coordinates != "tf_crop_and_resize") resizing.roi = {};
  return resizing;
}

Attrs AttributesOf(const Resizing& resizing) {
  return {{"mode", resizing.mode},
          {"coordinate_transformation_mode", resizing.coordinates},
          {"nearest_mode", resizing.rounding},
          {"cubic_coeff_a", resizing.cubic_coefficient},
          {"exclude_outside", int64_t{resizing.excludes_outside}},
          {"extrapolation_value", resizing.extrapolation}};
}

// `defaults`, with the entries at `places` taken from `given`.
Value Spread(Builder& builder, Value given, const Ints& places, Value defaults) {
  Ints sources = Iota(0, defaults.size(0));
  if (places == sources) return given;
  for (int64_t i = 0; i < std::ssize(places); ++i) sources[places[i]] = defaults.size(0) + i;
  const Value both =
      builder.Onnx("Concat", {Cast(builder, defaults, given.element()), given}, {{"axis", 0}});
  return builder.Onnx("Gather", {both, builder.Int64s(sources)});
}

// Makes lists that cover `axes` cover all axes.
void SpreadOverAllAxes(Builder& builder, Resizing& resizing, const Ints& axes) {
  const int64_t rank = resizing.x.rank();
  if (resizing.sizes)
    resizing.sizes = Spread(builder, resizing.sizes, axes, ShapeOf(builder, resizing.x));
  Numbers scales(rank, 1);
  if (const std::optional<Numbers> known =
          resizing.scales ? resizing.scales.KnownNumbers() : std::nullopt) {
    for (size_t i = 0; i < axes.size(); ++i) scales[axes[i]] = (*known)[i];
    resizing.scales = builder.Constant(scales, kFloat32, {rank});
  } else if (resizing.scales) {
    resizing.scales =
        Spread(builder, resizing.scales, axes, builder.Constant(scales, kFloat32, {rank}));
  }
  if (!resizing.roi) return;
  Ints places = axes;
  for (const int64_t axis : axes) places.push_back(axis + rank);
  const Ints whole = Concatenated(Ints(rank, 0), Ints(rank, 1));
  resizing.roi =
      Spread(builder, resizing.roi, places, builder.Constant(whole, kFloat32, {2 * rank}));
}

// TensorFlow's operator rounds in one way for each kind of coordinates, and takes the scale from
// the sizes. Returns nothing unless that is exact.
Value NearestNeighbourInGe(Op& op, const Resizing& resizing) {
  const Value x = resizing.x;
  if (resizing.mode != "nearest" || !x.has_rank() || x.rank() != 4) return {};
  const bool is_half_pixel = resizing.coordinates == "half_pixel";
  const bool aligns_corners = resizing.coordinates == "align_corners";
  const bool is_plain = resizing.coordinates == "asymmetric" && resizing.rounding == "floor";
  bool is_exact =
      is_plain || ((is_half_pixel || aligns_corners) && resizing.rounding == "round_prefer_ceil");
  const std::optional<Numbers> list =
      (resizing.sizes ? resizing.sizes : resizing.scales).KnownNumbers();
  if (!list || list->size() != 4) return {};
  Ints spatial;
  for (int64_t axis = 0; axis < 4; ++axis) {
    const double entry = (*list)[axis];
    const double unchanged = resizing.sizes ? static_cast<double>(x.dim(axis).size) : 1;
    if (!(entry >= 1 && entry <= INT16_MAX) || entry != std::floor(entry) ||
        (axis < 2 && entry != unchanged))
      return {};
    if (axis >= 2) spatial.push_back(static_cast<int64_t>(entry));
  }
  // With whole scales no centre lies halfway between two others.
  is_exact =
      is_exact || (resizing.scales && is_half_pixel && resizing.rounding == "round_prefer_floor");
  if (!is_exact) return {};
  Value size = op.Int64s(spatial);
  if (resizing.scales) {
    size = x.dim(2).known() && x.dim(3).known()
               ? op.Int64s({ProductOf({x.size(2), spatial[0]}), ProductOf({x.size(3), spatial[1]})})
               : op.Onnx("Mul", {SpatialSizes(op, x, 2), size});
  }
  return op.Ge("ResizeNearestNeighborV2", {x.As("NCHW"), Cast(op, size, kInt32)},
               {{"align_corners", aligns_corners}, {"half_pixel_centers", is_half_pixel}},
               op.WithLayout(op.OutType(), "NCHW"));
}

// Upsample, and Resize at opset 10, which rounds up along the axes that it shrinks.
void EarlyResizeToGe(Op& op) {
  const std::string_view mode = OneOf(op, "mode", {"nearest", "linear"});
  const Value scales = op.In(1);
  const auto resize = [&](Value x, Value factors, std::string_view rounding) {
    return op.Onnx("Resize", {x, {}, factors},
                   {{"mode", mode},
                    {"coordinate_transformation_mode", "asymmetric"},
                    {"nearest_mode", rounding}});
  };
  const std::optional<Numbers> known = scales.KnownNumbers();
  if (mode == "linear" || op.type() == "Upsample" ||
      (known && std::ranges::all_of(*known, [](double scale) { return scale >= 1; }))) {
    return op.Return(resize(op.In(0), scales, "floor"));
  }
  const Value shrunk = resize(op.In(0), WithNumber(op, "Min", scales, 1), "ceil");
  op.Return(resize(shrunk, WithNumber(op, "Max", scales, 1), "floor"));
}

void ResizeToGe(Op& op) {
  constexpr int kRoiOpset = 11;
  if (op.opset() < kRoiOpset) return EarlyResizeToGe(op);
  Resizing resizing = ReadResize(op);
  if (resizing.sizes) resizing.scales = {};
  resizing.antialiases = op.Bool("antialias") && resizing.mode != "nearest";
  const std::string_view policy =
      OneOf(op, "keep_aspect_ratio_policy", {"stretch", "not_larger", "not_smaller"});
  if (resizing.sizes) resizing.aspect_policy = policy;
  Ints axes = op.IntList("axes", {});
  for (int64_t& axis : axes) axis = resizing.x.Axis(axis);
  if (resizing.antialiases || resizing.aspect_policy != "stretch" ||
      resizing.coordinates == "half_pixel_symmetric" ||
      resizing.coordinates == "tf_half_pixel_for_nn") {
    return op.Return(
        ResizeByGathering(op, resizing, axes.empty() ? Iota(0, resizing.x.rank()) : axes));
  }
  if (!axes.empty()) SpreadOverAllAxes(op, resizing, axes);
  if (const Value y = NearestNeighbourInGe(op, resizing)) return op.Return(y);
  const bool is_image = resizing.x.has_rank() && resizing.x.rank() == 4;
  const std::string_view layout = is_image ? "NCHW" : "";
  op.ReturnGe("Resize", {resizing.x.As(layout), resizing.roi, resizing.scales, resizing.sizes},
              AttributesOf(resizing), layout);
}

// The vendor's converter derives sizes from the scales. Those say more, unless they disagree.
bool ScalesDecide(const Resizing& resizing) {
  if (!resizing.scales || !resizing.sizes) return static_cast<bool>(resizing.scales);
  if (resizing.scales.is_absent()) return false;
  const std::optional<Numbers> scales = resizing.scales.KnownNumbers();
  const std::optional<Ints> sizes = resizing.sizes.KnownInts();
  for (int64_t i = 0; scales && i < std::ssize(*scales); ++i) {
    if (!((*scales)[i] > 0)) return false;
    if (!sizes || sizes->size() != scales->size() || !resizing.x.dim(i).known()) continue;
    const float size = static_cast<float>((*scales)[i]) * static_cast<float>(resizing.x.size(i));
    if (std::floor(size) != static_cast<float>((*sizes)[i])) return false;
  }
  return true;
}

// Sizes that the dump left out are those of the result.
Value SizesOrResult(Op& op, Value sizes, const Ints& axes) {
  const Shape shape = sizes.is_absent() ? op.OutType()->shape.value_or(Shape()) : Shape();
  Ints recovered;
  for (const int64_t axis : axes) {
    if (axis < std::ssize(shape) && shape[axis].known()) recovered.push_back(shape[axis].size);
  }
  return !axes.empty() && recovered.size() == axes.size() ? op.Int64s(recovered)
                                                          : AsInt64List(op, sizes);
}

void ResizeToOnnx(Op& op) {
  Resizing resizing = ReadResize(op);
  const Value x = resizing.x;
  if (ScalesDecide(resizing)) {
    resizing.sizes = {};
    resizing.scales = Cast(op, resizing.scales, kFloat32);
  } else {
    resizing.scales = {};
    resizing.sizes = SizesOrResult(op, resizing.sizes, Iota(0, x.has_rank() ? x.rank() : 0));
  }
  const Value list = resizing.sizes ? resizing.sizes : resizing.scales;
  Require(!x.has_rank() || !list.is_static() || list.sizes() == Ints{x.rank()},
          "its scales or sizes need an entry for each axis");
  if (resizing.coordinates == "tf_half_pixel_for_nn")
    return op.Return(ResizeByGathering(op, resizing, Iota(0, x.rank())));
  op.Return(op.Onnx("Resize", {x, resizing.roi, resizing.scales, resizing.sizes},
                    AttributesOf(resizing)));
}

// Resizes the spatial axes of a channels-first tensor.
Value ResizeImage(Builder& builder, Value x, Value size, size_t rank, Attrs attributes) {
  const std::optional<Ints> known = size.KnownInts();
  if (x.has_rank() && x.dim(0).known() && x.dim(1).known()) {
    const Ints leading = {x.size(0), x.size(1)};
    size = known ? builder.Int64s(Concatenated(leading, *known))
                 : builder.Onnx("Concat", {builder.Int64s(leading), size}, {{"axis", 0}});
  } else {
    attributes.emplace_back("axes", Iota(2, static_cast<int64_t>(rank) + 2));
  }
  return builder.Onnx("Resize", {x, {}, {}, size}, attributes);
}

// These operators have no data_format. Without a layout, the axes that change may still tell.
std::string_view ImageLayout(Op& op, Value x) {
  if (x.layout() != "ND") return x.layout();
  const Shape result = op.OutType()->shape.value_or(Shape());
  const auto changes = [&](int64_t axis) {
    return result.size() == 4 && result[axis].known() && x.dim(axis).known() &&
           result[axis].size != x.size(axis);
  };
  Require(changes(1) != changes(3), "its input has no layout");
  return changes(1) ? "NHWC" : "NCHW";
}

void TensorFlowResizeToOnnx(Op& op) {
  const std::string_view layout = ImageLayout(op, op.In("x"));
  const Ints order = LayoutPermutation(layout, "NCHW");
  const Value size = op.Optional("size") ? SizesOrResult(op, op.In("size"), {order[2], order[3]})
                                         : op.Int64s(op.IntList("size"));
  const bool aligns_corners = op.Bool("align_corners");
  const bool is_half_pixel = op.Bool("half_pixel_centers");
  Require(!aligns_corners || !is_half_pixel, "it has both align_corners and half_pixel_centers");
  std::string_view coordinates = is_half_pixel ? "half_pixel" : "asymmetric";
  if (aligns_corners) coordinates = "align_corners";
  Attrs attributes = {{"coordinate_transformation_mode", coordinates}};
  Value x = Relayout(op, op.In("x"), layout, "NCHW");
  ElementType result = x.element();
  if (op.type().starts_with("ResizeBilinear")) {
    result = op.Has("dtype") ? op.Element("dtype") : kFloat32;
    Require(IsFloat(result), "its dtype is not a float type");
    x = Cast(op, x, kFloat32);
    attributes.emplace_back("mode", "linear");
  } else {
    attributes.emplace_back("nearest_mode",
                            coordinates == "asymmetric" ? "floor" : "round_prefer_ceil");
  }
  op.Return(
      Relayout(op, Cast(op, ResizeImage(op, x, size, 2, attributes), result), "NCHW", layout));
}

void TorchResizeToOnnx(Op& op, std::string_view mode, size_t rank) {
  const std::string_view standard = ChannelsFirst(rank);
  const std::string_view layout = LayoutOr(op.In("x"), standard);
  const Value size =
      op.Optional("size") ? AsInt64List(op, op.In("size")) : op.Int64s(op.IntList("output_size"));
  Require(size.sizes() == Ints{static_cast<int64_t>(rank)}, "its size needs ", rank, " entries");
  std::string_view coordinates = "asymmetric";
  if (mode != "nearest") coordinates = op.Bool("align_corners") ? "align_corners" : "half_pixel";
  const Value y = ResizeImage(
      op, Relayout(op, op.In("x"), layout, standard), size, rank,
      {{"mode", mode}, {"coordinate_transformation_mode", coordinates}, {"nearest_mode", "floor"}});
  op.Return(Relayout(op, y, standard, layout));
}

// Caffe's layer: `scale` multiplies the values.
void UpsampleToOnnx(Op& op) {
  const std::string_view layout = LayoutOr(op.In(0), "NCHW");
  const Ints strides = {1, 1, op.Int("stride_h"), op.Int("stride_w")};
  Require(std::ranges::min(strides) > 0, "its strides must be positive");
  Value y = op.Onnx(
      "Resize", {Relayout(op, op.In(0), layout, "NCHW"), {}, op.Constant(strides, kFloat32, {4})},
      {{"coordinate_transformation_mode", "asymmetric"}, {"nearest_mode", "floor"}});
  if (op.Float("scale") != 1) y = WithNumber(op, "Mul", y, op.Float("scale"));
  op.Return(Relayout(op, y, "NCHW", layout));
}

}  // namespace

void AddResizeRules(Rules& rules) {
  rules.FromOnnx("Resize", "Resize, ResizeNearestNeighborV2, or gathers", ResizeToGe);
  rules.FromOnnx("Upsample", "Resize, ResizeNearestNeighborV2", EarlyResizeToGe);
  rules.FromGe("Resize", "Resize", ResizeToOnnx);
  rules.FromGe("Upsample", "Resize and Mul", UpsampleToOnnx);
  for (const std::string_view type : {"ResizeBilinearV2", "ResizeBilinearV2D"})
    rules.FromGe(type, "Resize", TensorFlowResizeToOnnx);
  for (const std::string_view type : {"ResizeNearestNeighborV2", "ResizeNearestNeighborV2D"})
    rules.FromGe(type, "Resize", TensorFlowResizeToOnnx, Evidence::kInferred);
  const auto from_torch = [&](std::string_view type, std::string_view mode, size_t rank) {
    rules.FromGe(
        type, "Resize", [=](Op& op) { TorchResizeToOnnx(op, mode, rank); }, Evidence::kInferred);
  };
  from_torch("ResizeBicubicV2", "cubic", 2);
  from_torch("UpsampleNearest3d", "nearest", 3);
  from_torch("UpsampleTrilinear3d", "linear", 3);
  AddSamplingRules(rules);
}

}  // namespace graphport::ops
