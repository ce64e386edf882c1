#include "graphport/converters/ops/idioms.h"
#include "graphport/converters/ops/rules/formulas.h"
#include "graphport/converters/ops/rules/index_lists.h"
#include "graphport/converters/ops/rules/resize.h"
#include "graphport/converters/ops/rules/terms.h"
#include "graphport/converters/ops/rules/windows.h"

namespace graphport::ops {
namespace {

using enum ElementType;

// 0, 1, ... up to but without a scalar, in its type.
Term Count(Builder& builder, Term limit) {
  return Term(builder, CountTo(builder, limit.To(kInt64))).To(limit.element());
}

Term Entry(Builder& builder, Term list, int64_t index) {
  return list.With("Gather", builder.Int64(index));
}

// Adds axes of size 1 at the end.
Term Trailing(Builder& builder, Value value, int64_t count) {
  return {builder, Unsqueeze(builder, value, Iota(value.rank(), value.rank() + count))};
}

// One axis: scalars for its sizes and scale.
struct Stretch {
  Term from;
  Term to;
  Term scale;
};

// Where in the input each cell of the result lies.
Term Coordinates(Builder& builder, std::string_view mode, const Stretch& axis) {
  const Term cells = Count(builder, axis.to);
  if (mode == "asymmetric") return cells / axis.scale;
  if (mode == "align_corners") return cells * (axis.from - 1) / (axis.to - 1).With("Max", 1);
  const Term centres = (cells + 0.5) / axis.scale;
  // ONNX Runtime leaves an axis alone if its scale is 1, which only this mode would shift.
  if (mode == "tf_half_pixel_for_nn") return axis.scale.Equals(1).Select(cells, centres);
  if (mode == "half_pixel") return centres - 0.5;
  if (mode == "pytorch_half_pixel") return (centres - 0.5) * (axis.to - 1).With("Min", 1);
  Require(mode == "half_pixel_symmetric", mode,
          " with antialias or an aspect ratio is not supported");
  return ((axis.from - (axis.to / axis.scale)) / 2) + centres - 0.5;
}

Term Rounded(std::string_view rounding, Term place) {
  if (rounding == "round_prefer_floor") return (place - 0.5).Apply("Ceil");
  if (rounding == "round_prefer_ceil") return (place + 0.5).Apply("Floor");
  return place.Apply(rounding == "floor" ? "Floor" : "Ceil");
}

Term Weights(const Resizing& resizing, Term distance) {
  if (resizing.mode == "linear") return (-distance + 1).With("Max", 0);
  const double a = resizing.cubic_coefficient;
  const Term d = distance.With("Min", 2);
  const Term near = (((d * (a + 2)) - (a + 3)) * d * d) + 1;
  const Term far = (d - 1) * (d - 2) * (d - 2) * a;
  return (d < 1).Select(near, far);
}

Value ResizeAxis(Builder& builder, const Resizing& resizing, Value x, int64_t axis,
                 const Stretch& stretch) {
  const auto clamped = [&](Term cells) {
    return cells.With("Max", 0).With("Min", stretch.from - 1);
  };
  const auto gather = [&](Term cells) {
    return Term{builder, builder.Onnx("Gather", {x, clamped(cells).To(kInt64)}, {{"axis", axis}})};
  };
  const Term places = Coordinates(builder, resizing.coordinates, stretch);
  if (resizing.mode == "nearest") return gather(Rounded(resizing.rounding, places));

  // Antialiasing widens the filter by as much as the axis shrinks.
  const Term one{builder, builder.Scalar(1, kFloat32)};
  const Term sharpness = resizing.antialiases ? stretch.scale.With("Min", 1) : one;
  const Term reach = (one * (resizing.mode == "linear" ? 1 : 2) / sharpness).Apply("Ceil");
  const Term cells =
      Trailing(builder, places.Apply("Floor"), 1) + (Count(builder, reach * 2) - (reach - 1));
  Term weights = Weights(resizing, (cells - Trailing(builder, places, 1)).Apply("Abs") * sharpness);
  if (resizing.excludes_outside) weights = weights * clamped(cells).Equals(cells).To(kFloat32);
  weights = weights / weights.With("ReduceSum", builder.Int64s({1}));
  const Term terms =
      gather(cells) * Trailing(builder, weights.To(x.element()), x.rank() - axis - 1);
  return builder.Onnx("ReduceSum", {terms, builder.Int64s({axis + 1})}, {{"keepdims", 0}});
}

// Each cell's position, from -1 to 1, goes through the matrix of its image.
void AffineGridToGe(Op& op) {
  const ElementType element = WideFloat(op.In(0).element());
  const Value theta = Cast(op, op.In(0), element);
  const int64_t rank = op.In(1).is_static() ? op.In(1).size(0) - 2 : theta.size(1);
  Require(rank == 2 || rank == 3, "its grid needs two or three axes");
  const auto column = [&](int64_t index) {
    const Value entries = op.Onnx("Gather", {theta, op.Int64(index)}, {{"axis", 2}});
    return Term{op, Unsqueeze(op, entries, Iota(1, rank + 1))};
  };
  const Term sizes = Term{op, op.In(1)}.To(element);
  Term grid = column(rank);
  for (int64_t i = 0; i < rank; ++i) {
    const Term size = Entry(op, sizes, rank + 1 - i);
    const Term positions = op.Bool("align_corners")
                               ? Count(op, size) * 2 / (size - 1).With("Max", 1)
                               : ((Count(op, size) * 2) + 1) / size;
    grid = grid + (Trailing(op, positions - 1, i + 1) * column(i));
  }
  op.Return(grid.To(op.In(0).element()));
}

// GE keeps the names that ONNX had before opset 20.
std::string_view InterpolationOf(Op& op, std::string_view attribute) {
  std::string_view mode = op.String(attribute);
  if (mode.empty()) return "linear";
  if (mode == "bilinear" || mode == "bicubic") mode.remove_prefix(2);
  Require(mode == "linear" || mode == "cubic" || mode == "nearest", "its ", attribute, " ", mode,
          " is not supported");
  return mode;
}

std::string_view BorderOf(Op& op) {
  const std::string_view mode = op.String("padding_mode");
  Require(mode.empty() || mode == "zeros" || mode == "border" || mode == "reflection",
          "its padding_mode ", mode, " is not supported");
  return mode.empty() ? "zeros" : mode;
}

void GridSampleToGe(Op& op) {
  const Value x = op.In(0);
  const std::string_view mode = InterpolationOf(op, "mode");
  const int64_t rank = x.has_rank() ? x.rank() : op.In(1).rank();
  Require(rank == 4 || (rank == 5 && mode != "cubic"),
          "GE samples only images and, but for cubic, volumes");
  const std::string_view layout = ChannelsFirst(rank - 2);
  op.ReturnGe(rank == 4 ? "GridSampler2D" : "GridSampler3D", {x.As(layout), op.In(1)},
              {{"interpolation_mode", absl::StrCat(mode == "nearest" ? "" : "bi", mode)},
               {"padding_mode", BorderOf(op)},
               {"align_corners", op.Bool("align_corners")}},
              layout);
}

void GridSampleToOnnx(Op& op) {
  const Value x = RequireChannelsFirst(op.In("x"));
  op.Ignore({"scheduler_mode"});
  op.Return(op.Onnx("GridSample", {x, Cast(op, op.In("grid"), x.element())},
                    {{"mode", InterpolationOf(op, "interpolation_mode")},
                     {"padding_mode", BorderOf(op)},
                     {"align_corners", op.Bool("align_corners")}}));
}

}  // namespace

Value ResizeByGathering(Builder& builder, const Resizing& resizing, const Ints& axes) {
  Value x = resizing.x;
  const ElementType element = x.element();
  Require(resizing.mode == "nearest" || IsFloat(element), "this form interpolates only floats");
  const Value given = resizing.sizes ? resizing.sizes : resizing.scales;
  const Term from =
      Term{builder, builder.Onnx("Gather", {ShapeOf(builder, x), builder.Int64s(axes)})}.To(
          kFloat32);
  const Term list = Term{builder, given}.To(kFloat32);
  Term scales = resizing.sizes ? list / from : list;
  Term to = resizing.sizes ? list : (from * scales).Apply("Floor");
  const bool keeps_aspect = resizing.aspect_policy != "stretch";
  if (keeps_aspect) {
    scales = scales.Apply(resizing.aspect_policy == "not_larger" ? "ReduceMin" : "ReduceMax");
    to = ((from * scales) + 0.5).Apply("Floor");
  }
  const std::optional<Numbers> known = given.KnownNumbers();
  const bool may_skip = known && !keeps_aspect;
  if (resizing.mode != "nearest" && element != kFloat64) x = Cast(builder, x, kFloat32);
  for (int64_t i = 0; i < std::ssize(axes); ++i) {
    const double unchanged = resizing.sizes ? static_cast<double>(x.dim(axes[i]).size) : 1;
    if (may_skip && (*known)[i] == unchanged) continue;
    x = ResizeAxis(builder, resizing, x, axes[i],
                   {Entry(builder, from, i), Entry(builder, to, i),
                    Entry(builder, scales, keeps_aspect ? 0 : i)});
  }
  return Cast(builder, x, element);
}

void AddSamplingRules(Rules& rules) {
  rules.FromOnnx("AffineGrid", "Range, Mul and Add", AffineGridToGe, Evidence::kInferred);
  rules.FromOnnx("GridSample", "GridSampler2D, GridSampler3D", GridSampleToGe);
  rules.FromGe("GridSampler2D", "GridSample", GridSampleToOnnx);
  rules.FromGe("GridSampler3D", "GridSample", GridSampleToOnnx, Evidence::kInferred);
  rules.FromGe("GridSample", "GridSample", GridSampleToOnnx, Evidence::kInferred);
}

}  // namespace graphport::ops
