#include "graphport/converters/ops/idioms.h"
#include "graphport/converters/ops/rules.h"
#include "graphport/converters/ops/rules/index_lists.h"

namespace graphport::ops {
namespace {

using enum ElementType;

Value PadsForAllAxes(Op& op, Value x, Value pads, Value axes) {
  const int64_t rank = x.rank();
  const std::optional<Ints> known = axes.KnownInts();
  if (!known) {
    const Value places = WrapNegative(op, axes, op.Int64(rank));
    return op.Onnx("ScatterElements",
                   {op.Int64s(Ints(2 * rank, 0)),
                    JoinLists(op, {places, op.Onnx("Add", {places, op.Int64(rank)})}), pads});
  }
  const int64_t count = std::ssize(*known);
  Ints places(2 * rank, 0);
  for (int64_t i = 0; i < count; ++i) {
    places[x.Axis((*known)[i])] = 1 + i;
    places[rank + x.Axis((*known)[i])] = 1 + count + i;
  }
  return PickElements(op, {op.Int64s({0}), pads}, places);
}

void PadToGe(Op& op) {
  const Value x = op.In(0);
  const std::string_view mode = op.String("mode");
  Require(mode == "constant" || mode == "reflect" || mode == "edge" || mode == "wrap", "its mode ",
          mode, " is not supported");
  const Value given = op.Optional(2);
  const Value filler = given && mode == "constant" ? AsScalar(op, given) : Value();
  const Value pads = op.Optional(3) ? PadsForAllAxes(op, x, op.In(1), op.In(3)) : op.In(1);
  op.ReturnGe("PadV3", {x, pads, filler},
              {{"mode", mode == "wrap" ? "circular" : mode}, {"paddings_contiguous", false}});
}

// In ONNX's order: all the fronts, then all the backs.
Value Paddings(Op& op, Value x, bool is_paired) {
  Ints listed;
  const Value given = op.Optional("paddings");
  for (const Ints& row : given ? List<Ints>() : op.IntRowList("paddings"))
    listed = Concatenated(std::move(listed), row);
  const Value pads = given ? AsInt64List(op, given) : op.Int64s(listed);
  Require(!x.has_rank() || !pads.is_static() || pads.size(0) == 2 * x.rank(),
          "it needs two paddings for each axis");
  if (!is_paired) return pads;
  const std::optional<Ints> known = pads.KnownInts();
  if (!known) return Reshape(op, Transpose(op, Reshape(op, pads, {-1, 2}), {1, 0}), {-1});
  Ints ordered;
  for (const size_t side : {0, 1}) {
    for (size_t i = side; i < known->size(); i += 2) ordered.push_back((*known)[i]);
  }
  return op.Int64s(ordered);
}

// This mirror repeats the edge, which no mode of ONNX does.
Value PadSymmetrically(Op& op, Value x, Value pads) {
  const std::optional<Ints> known = pads.KnownInts();
  const int64_t rank = x.rank();
  for (int64_t axis = 0; axis < rank; ++axis) {
    if (known && (*known)[axis] == 0 && (*known)[rank + axis] == 0) continue;
    const auto pad = [&](int64_t place) { return AsScalar(op, PickElements(op, {pads}, {place})); };
    const Value size = SizeAlong(op, x, axis);
    const Value period = WithNumber(op, "Mul", size, 2);
    const Value places = op.Onnx("Range", {op.Onnx("Neg", {pad(axis)}),
                                           op.Onnx("Add", {size, pad(rank + axis)}), op.Int64(1)});
    const Value forwards = op.Onnx("Mod", {places, period});
    const Value backwards = op.Onnx("Sub", {WithNumber(op, "Sub", period, 1), forwards});
    x = op.Onnx("Gather", {x, op.Onnx("Min", {forwards, backwards})}, {{"axis", axis}});
  }
  return x;
}

Value Padded(Op& op, std::string_view mode, bool is_paired, Value filler) {
  const Value x = op.In("x");
  const Value pads = Paddings(op, x, is_paired);
  if (mode == "symmetric") return PadSymmetrically(op, x, pads);
  Require(mode == "constant" || mode == "reflect" || mode == "edge" || mode == "circular",
          "its mode ", mode, " is not supported");
  filler = filler && mode == "constant" ? Cast(op, AsScalar(op, filler), x.element()) : Value();
  return op.Onnx("Pad", {x, pads, filler}, {{"mode", mode == "circular" ? "wrap" : mode}});
}

void PadToOnnx(Op& op) { op.Return(Padded(op, "constant", true, op.Optional("constant_values"))); }

void PadV3ToOnnx(Op& op) {
  const Value filler = op.type() == "PadV3D"
                           ? op.Constant(Ints{op.Int("constant_values")}, op.In("x").element(), {})
                           : op.Optional("constant_values");
  op.Return(Padded(op, op.String("mode"), op.Bool("paddings_contiguous"), filler));
}

void MirrorPadToOnnx(Op& op) {
  const std::string_view mode = op.String("mode");
  Require(mode == "REFLECT" || mode == "SYMMETRIC", "its mode ", mode, " is not supported");
  op.Return(Padded(op, mode == "REFLECT" ? "reflect" : "symmetric", true, {}));
}

}  // namespace

void AddPaddingRules(Rules& rules) {
  rules.FromOnnx("Pad", "PadV3", PadToGe);
  for (const std::string_view type : {"Pad", "PadD", "PadV2", "PadV2D"})
    rules.FromGe(type, "Pad", PadToOnnx);
  for (const std::string_view type : {"PadV3", "PadV3D"})
    rules.FromGe(type, "Pad; Gather if symmetric", PadV3ToOnnx);
  rules.FromGe("MirrorPad", "Pad; Gather if symmetric", MirrorPadToOnnx);
}

}  // namespace graphport::ops
