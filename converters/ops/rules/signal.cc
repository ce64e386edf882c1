// GE's transforms work on complex tensors, so ONNX's become products with a matrix of sines and
// cosines. The graph computes that matrix, and GE folds it where the sizes are constant. The window
// functions go through their function bodies.

#include <numbers>

#include "graphport/converters/ops/idioms.h"
#include "graphport/converters/ops/rules/formulas.h"
#include "graphport/converters/ops/rules/index_lists.h"
#include "graphport/converters/ops/rules/terms.h"

namespace graphport::ops {
namespace {

using enum ElementType;

// An int64 scalar.
Term Count(Op& op, Value value) { return {op, AsScalar(op, Cast(op, value, kInt64))}; }

Term UpTo(Op& op, Term end) { return {op, CountTo(op, end)}; }

Term Column(Op& op, Term list) { return {op, Unsqueeze(op, list, {1})}; }

Term Part(Op& op, Term pairs, int64_t index) {
  return pairs.With("Gather", op.Int64(index), {{"axis", -1}});
}

struct Transform {
  Value length;  // Omitted for the default.
  bool is_inverse = false;
  bool is_onesided = false;

  bool gives_reals() const { return is_inverse && is_onesided; }
};

// Over the last axis but one. The last has the real part, and the imaginary one if there is any.
Value Fourier(Op& op, Value signal, const Transform& transform) {
  const int64_t parts = signal.size(-1);
  Require(parts == 1 || parts == 2, "the last size of its signal is neither 1 nor 2");
  const ElementType element = WideFloat(signal.element());
  Term x = Term(op, signal).To(element);
  Term given = AxisSize(op, signal, -2);
  const Term natural = transform.gives_reals() ? (given - 1) * 2 : given;
  const Term length = transform.length ? Count(op, transform.length) : natural;
  const auto half = [&] { return (length / 2) + 1; };
  if (transform.length) {
    // A signal that is too short needs no padding: the matrix just has fewer rows.
    given = given.With("Min", transform.gives_reals() ? half() : length);
    x = Term(op, op.Onnx("Slice", {x, op.Int64s({0}), AsInt64List(op, given), op.Int64s({-2})}));
  }
  const Term rows = Column(op, UpTo(op, given));
  const Term columns = UpTo(op, transform.is_onesided && !transform.is_inverse ? half() : length);
  // The remainder keeps the angles small, and so accurate.
  const Term angles = (rows * columns).With("Mod", length).To(element) / length.To(element) *
                      (transform.is_inverse ? 2 * std::numbers::pi : -2 * std::numbers::pi);
  // ONNX Runtime has no float64 cosine.
  Term cosines =
      element == kFloat64 ? (angles + (std::numbers::pi / 2)).Apply("Sin") : angles.Apply("Cos");
  Term sines = angles.Apply("Sin");
  if (transform.gives_reals()) {
    // Each bin stands for its mirror image too, unless it is its own.
    const Term weights = ((rows * 2).With("Mod", length) > 0).To(element) + 1;
    cosines = cosines * weights;
    sines = sines * weights;
  }
  const Term a = Part(op, x, 0);
  const Term b = parts == 2 ? Part(op, x, 1) : a;
  Term real = a.With("MatMul", cosines);
  if (parts == 2) real = real - b.With("MatMul", sines);
  Term result(op, Unsqueeze(op, real, {-1}));
  if (!transform.gives_reals()) {
    Term imaginary = a.With("MatMul", sines);
    if (parts == 2) imaginary = imaginary + b.With("MatMul", cosines);
    result = result.With("Concat", Unsqueeze(op, imaginary, {-1}), {{"axis", -1}});
  }
  return (transform.is_inverse ? result / length.To(element) : result).To(signal.element());
}

Value FourierAlong(Op& op, Value signal, int64_t axis, const Transform& transform) {
  const int64_t last = signal.rank() - 2;
  Require(axis >= 0 && axis <= last, "its axis is out of range");
  Ints swap = Iota(0, signal.rank());
  std::swap(swap[axis], swap[last]);
  return Transpose(op, Fourier(op, Transpose(op, signal, swap), transform), swap);
}

// With a branch for each axis that `axis` may name, from `candidate` on.
Value FourierAlongAny(Op& op, Term axis, int64_t candidate, const Transform& transform) {
  const auto along_this = [&] { return Values{FourierAlong(op, op.In(0), candidate, transform)}; };
  if (candidate >= op.In(0).rank() - 2) return along_this()[0];
  return op.If(axis.Equals(op.Int64(candidate)), along_this,
               [&] { return Values{FourierAlongAny(op, axis, candidate + 1, transform)}; })[0];
}

void DftToGe(Op& op) {
  constexpr int64_t kMostBranches = 8;
  const Value x = op.In(0);
  const Transform transform{op.Optional(1), op.Bool("inverse"), op.Bool("onesided")};
  const Value axis = op.Optional(2) ? op.In(2) : op.Int64(-2);
  if (axis.KnownInts())
    return op.Return(FourierAlong(op, x, x.Axis(axis.single_int("axis")), transform));
  Require(x.rank() <= kMostBranches, "its axis must be a constant");
  op.Return(FourierAlongAny(op, Count(op, axis).With("Mod", op.Int64(x.rank())), 0, transform));
}

void StftToGe(Op& op) {
  const Value signal = op.In(0);
  const Value window = op.Optional(2);
  Require(signal.rank() == 3, "its signal does not have rank 3");
  const Term step = Count(op, op.In(1));
  const Term total = AxisSize(op, signal, 1);
  Term length = op.Optional(3) ? Count(op, op.In(3)) : total;
  if (window) length = AxisSize(op, window, 0);
  const Term starts = UpTo(op, ((total - length) / step) + 1) * step;
  Term frames =
      Term(op, signal).With("Gather", Column(op, starts) + UpTo(op, length), {{"axis", 1}});
  if (window) frames = frames * Column(op, Term(op, window));
  op.Return(Fourier(op, frames, {.is_onesided = op.Bool("onesided")}));
}

// In float64, because the edges of the triangles are rounded down to whole bins.
void MelWeightMatrixToGe(Op& op) {
  constexpr double kBreakHertz = 700;
  const Term bands = Count(op, op.In(0));
  const Term length = Count(op, op.In(1));
  const auto number = [&](size_t input) {
    return Term(op, AsScalar(op, op.In(input))).To(kFloat64);
  };
  // The mel scale, but for a factor that cancels.
  const Term lowest = ((number(3) / kBreakHertz) + 1).Apply("Log");
  const Term highest = ((number(4) / kBreakHertz) + 1).Apply("Log");
  const Term step = (highest - lowest) / (bands + 2).To(kFloat64);
  const Term band = UpTo(op, bands).To(kFloat64);
  const auto edge = [&](double offset) {
    const Term hertz = (((band.Affine(1, offset) * step) + lowest).Apply("Exp") - 1) * kBreakHertz;
    // An edge that falls on a bin must not slip below it by rounding.
    return (((length + 1).To(kFloat64) * hertz / number(2)) + 1e-9).Apply("Floor");
  };
  const Term left = edge(0);
  const Term centre = edge(1);
  const Term right = edge(2);
  const Term bin = Column(op, UpTo(op, (length / 2) + 1)).To(kFloat64);
  const Term rising = (bin - left) / (centre - left).With("Max", 1);
  const Term falling = (right - bin) / (right - centre).With("Max", 1);
  const Term weights = bin.Equals(centre).Select(1, (bin < centre).Select(rising, falling));
  op.Return(weights.With("Max", 0).To(op.Element("output_datatype")));
}

}  // namespace

void AddSignalRules(Rules& rules) {
  rules.FromOnnx("DFT", "BatchMatMulV2 with sines and cosines", DftToGe, Evidence::kInferred);
  rules.FromOnnx("STFT", "GatherV2, then as DFT", StftToGe, Evidence::kInferred);
  rules.FromOnnx("MelWeightMatrix", "arithmetic", MelWeightMatrixToGe, Evidence::kInferred);
}

}  // namespace graphport::ops
