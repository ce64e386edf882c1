#include "graphport/converters/ops/rules/reduction.h"

#include <algorithm>
#include <cmath>

#include "graphport/converters/ops/idioms.h"
#include "graphport/converters/ops/rules/formulas.h"
#include "graphport/converters/ops/rules/index_lists.h"
#include "graphport/converters/ops/rules/terms.h"

namespace graphport::ops {
namespace {

using enum ElementType;

// What a reduction of either family applies to.
struct Extent {
  std::optional<Ints> known;  // Empty for no axis at all.
  Value computed;             // Otherwise: a list, or nothing for all axes of an unknown rank.
  bool keeps_dims = false;
  bool empty_means_none = false;  // For `computed`.

  bool is_nothing() const { return known && known->empty(); }
};

Extent Listed(Value x, Ints axes, bool keeps_dims) {
  for (int64_t& axis : axes) axis = x.has_rank() ? x.Axis(axis) : axis;
  std::ranges::sort(axes);
  axes.erase(std::ranges::unique(axes).begin(), axes.end());
  return {.known = axes, .keeps_dims = keeps_dims};
}

Extent Everything(Value x, bool keeps_dims) {
  return x.has_rank() ? Listed(x, Iota(0, x.rank()), keeps_dims) : Extent{.keeps_dims = keeps_dims};
}

Extent ListedOrEverything(Value x, const Ints& axes, bool keeps_dims) {
  return axes.empty() ? Everything(x, keeps_dims) : Listed(x, axes, keeps_dims);
}

std::optional<Ints> KnownAxes(Value axes) {
  return !axes || ElementCount(*axes.type()) == 0 ? Ints() : axes.KnownInts();
}

// From ONNX.

Extent OnnxExtent(Op& op) {
  const bool keeps_dims = op.Bool("keepdims");
  const bool empty_means_none = op.Bool("noop_with_empty_axes");
  const std::optional<Ints> axes = KnownAxes(op.Optional(1));
  if (!axes) return {{}, op.In(1), keeps_dims, empty_means_none};
  if (empty_means_none) return Listed(op.In(0), *axes, keeps_dims);
  return ListedOrEverything(op.In(0), *axes, keeps_dims);
}

// Not every chip honours an empty list of axes, so they are spelled out.
Value GeAxes(Op& op, Value x, const Extent& extent) {
  if (extent.known) return op.Int32s(*extent.known);
  if (extent.computed) return extent.computed;
  return CountTo(op, op.Onnx("Size", {ShapeOf(op, x)}));
}

Term ReduceInGe(Op& op, std::string_view type, Term x) {
  const Extent extent = OnnxExtent(op);
  if (extent.is_nothing()) return x;
  // ReduceAll and ReduceAny cannot be told what an empty list means.
  if (x.element() == kBool && extent.computed && !extent.computed.is_static())
    return ReduceInGe(op, type, x.To(kInt32)) > 0;
  Attrs attributes = {{"keep_dims", extent.keeps_dims}};
  if (x.element() == kBool) {
    type = type == "ReduceMax" ? "ReduceAny" : "ReduceAll";
  } else {
    attributes.emplace_back("noop_with_empty_axes", extent.empty_means_none);
  }
  return {op, op.Ge(type, {x, GeAxes(op, x, extent)}, attributes,
                    op.WithElement(op.OutType(), x.element()))};
}

// GE's norms take their axes as an attribute, and only floats.
std::optional<Ints> AxesAsAttribute(Op& op) {
  const Extent extent = OnnxExtent(op);
  return IsFloat(op.In(0).element()) && !extent.is_nothing() ? extent.known : std::nullopt;
}

void NormToGe(Op& op, int p) {
  const Term x = Input(op, 0);
  if (const std::optional<Ints> axes = AxesAsAttribute(op)) {
    return op.ReturnGe(
        "LpNormV2", {x},
        {{"p", p}, {"axes", *axes}, {"keepdim", op.Bool("keepdims")}, {"epsilon", 0}});
  }
  if (p == 1) return op.Return(ReduceInGe(op, "ReduceSum", x.Apply("Abs")));
  const ElementType narrowest = WideFloat(x.element());
  const Term wide = x.To(IsFloat(x.element()) ? narrowest : kFloat64);
  op.Return(ReduceInGe(op, "ReduceSum", wide * wide).Apply("Sqrt").To(x.element()));
}

void SumSquareToGe(Op& op) {
  const Term x = Input(op, 0);
  if (const std::optional<Ints> axes = AxesAsAttribute(op))
    return op.ReturnGe("SquareSumV1", {x}, {{"axis", *axes}, {"keep_dims", op.Bool("keepdims")}});
  op.Return(ReduceInGe(op, "ReduceSum", x * x));
}

void LogSumToGe(Op& op) {
  const Term sum = ReduceInGe(op, "ReduceSum", Input(op, 0));
  op.Return((IsFloat(sum.element()) ? sum : sum.To(kFloat64)).Apply("Log").To(sum.element()));
}

// From GE.

bool HaveSameSizes(Shape a, Shape b) {
  return std::ranges::equal(a, b, {}, &Dim::size, &Dim::size);
}

// Nothing if the dump does not say. An empty descriptor is a scalar's only if shapes have been
// inferred, as the descriptor of the input shows.
std::optional<Shape> DescribedShape(Op& op, bool keeps_dims) {
  const Type* const input = op.InputDescriptor(0);
  const Type* const output = op.OutputDescriptor(0);
  if (input == nullptr || output == nullptr || output->element == kUndefined) return std::nullopt;
  if (op.OutType()->shape) return op.OutType()->shape;
  const bool is_scalar = !keeps_dims && output->shape && output->shape->empty() && input->shape &&
                         !input->shape->empty();
  return is_scalar ? output->shape : std::nullopt;
}

// What an empty list does depends on the chip, so the descriptor counts before the attribute.
Extent EmptyExtent(Op& op, bool keeps_dims, std::optional<bool> means_none) {
  const Value x = op.In(0);
  if (const std::optional<Shape> result = DescribedShape(op, keeps_dims); result) {
    const bool is_single = std::ranges::all_of(*result, [](Dim dim) { return dim.size == 1; });
    means_none = !is_single || (x.has_rank() && HaveSameSizes(*result, x.shape()));
  }
  if (x.has_rank() && x.rank() == 0) means_none = true;
  if (!means_none) Refuse("its axes are empty, and no descriptor says what that means");
  return *means_none ? Listed(x, {}, keeps_dims) : Everything(x, keeps_dims);
}

// The axes to drop from `from` to get `to`, keeping the earliest or the latest that fit.
std::optional<Ints> DroppedAxes(Shape from, Shape to, bool keeps_latest) {
  Ints dropped;
  size_t matched = 0;
  for (size_t step = 0; step < from.size(); ++step) {
    const size_t axis = keeps_latest ? from.size() - 1 - step : step;
    if (matched < to.size() &&
        from[axis].size == to[keeps_latest ? to.size() - 1 - matched : matched].size) {
      ++matched;
    } else {
      dropped.push_back(static_cast<int64_t>(axis));
    }
  }
  std::ranges::sort(dropped);
  return matched == to.size() ? std::optional(dropped) : std::nullopt;
}

Extent GeExtent(Op& op, std::optional<bool> empty_means_none) {
  const bool keeps_dims = op.Bool("keep_dims");
  const Value input = op.type().ends_with('D') ? Value() : op.In(1);
  const std::optional<Ints> axes = input ? KnownAxes(input) : op.IntList("axes");
  if (axes && axes->empty()) return EmptyExtent(op, keeps_dims, empty_means_none);
  if (axes) return Listed(op.In(0), *axes, keeps_dims);
  if (const auto recovered = input.is_absent() ? RecoverReducedAxes(op, keeps_dims) : std::nullopt)
    return Listed(op.In(0), *recovered, keeps_dims);
  Require(empty_means_none || input.is_static(), "its list of axes may be empty");
  return {{},
          AsInt64List(op, input),
          keeps_dims,
          !input.is_static() && empty_means_none.value_or(false)};
}

Term ReduceInOnnx(Op& op, std::string_view type, Term x, const Extent& extent) {
  if (extent.is_nothing()) {
    if (type == "ReduceL1" || type == "ReduceL2") return x.Apply("Abs");
    if (type == "ReduceSumSquare") return x * x;
    return type == "ReduceLogSum" ? x.Apply("Log") : x;
  }
  const Value axes = extent.known ? op.Int64s(*extent.known) : extent.computed;
  Attrs attributes = {{"keepdims", extent.keeps_dims}};
  if (extent.empty_means_none) attributes.emplace_back("noop_with_empty_axes", true);
  return {op, op.Onnx(type, {x, axes}, attributes)};
}

struct Reduction {
  std::string_view ge;
  std::string_view onnx;
  bool has_noop_attribute;
  Evidence evidence = Evidence::kDocumented;
};

void ReductionToOnnx(Op& op, const Reduction& reduction) {
  const Extent extent =
      GeExtent(op, reduction.has_noop_attribute ? std::optional(op.Bool("noop_with_empty_axes"))
                                                : std::nullopt);
  const Term x = Input(op, 0);
  const bool is_logical = reduction.ge.starts_with("ReduceA") || x.element() == kBool;
  if (!is_logical) return op.Return(ReduceInOnnx(op, reduction.onnx, x, extent));
  Require(reduction.onnx == "ReduceMax" || reduction.onnx == "ReduceMin", "it reduces bools");
  // Counting gives the right answer for no elements as well.
  const bool is_all = reduction.onnx == "ReduceMin";
  const Term witnesses = is_all ? x.To(kBool).Apply("Not") : x.To(kBool);
  const Term count = ReduceInOnnx(op, "ReduceSum", witnesses.To(kInt64), extent);
  op.Return(is_all ? count.Equals(0) : count > 0);
}

Term SquareSum(Op& op, Term x) {
  const bool keeps_dims = op.Bool("keep_dims");
  const bool empty_means_none = op.Bool("noop_with_empty_axes");
  const Ints axes = op.IntList("axis");
  return ReduceInOnnx(
      op, "ReduceSumSquare", x,
      axes.empty() ? EmptyExtent(op, keeps_dims, empty_means_none) : Listed(x, axes, keeps_dims));
}

Term Norm(Op& op, Term x) {
  constexpr float kNegligible = 1e-12F;
  constexpr float kInfinite = 2147483648.0F;  // LpNorm's p is an int, whose limits stand for these.
  Require(op.Float("epsilon") <= kNegligible, "what its epsilon does is not documented");
  const Extent extent = ListedOrEverything(x, op.IntList("axes"), op.Bool("keepdim"));
  const auto reduce = [&](std::string_view type, Term term) {
    return ReduceInOnnx(op, type, term, extent);
  };
  const float p = op.Float("p");
  if (p == 1 || p == 2) return reduce(p == 1 ? "ReduceL1" : "ReduceL2", x);
  if (p == 0) return reduce("ReduceSum", x.Differs(0).To(x.element()));
  if (std::abs(p) >= kInfinite) return reduce(p > 0 ? "ReduceMax" : "ReduceMin", x.Apply("Abs"));
  return reduce("ReduceSum", x.Apply("Abs").With("Pow", p)).With("Pow", 1.0 / p);
}

// Caffe's layer, which reduces every axis from `axis` on.
Term CaffeReduction(Op& op, Term x) {
  static const List<std::string_view> operations = {"ReduceSum", "ReduceL1", "ReduceSumSquare",
                                                    "ReduceMean"};
  const Ints axes = Iota(op.In(0).Axis(op.Int("axis")), op.In(0).rank());
  const std::string_view type = operations[static_cast<size_t>(op.Int("operation")) - 1];
  return ReduceInOnnx(op, type, x, Listed(x, axes, false)).Affine(op.Float("coeff"));
}

// PyTorch's var_mean and std_mean.
void MomentsToOnnx(Op& op, bool takes_root, int64_t correction) {
  const Term x = Input(op, 0);
  const Ints axes = op.IntList("dim");
  const Extent extent = ListedOrEverything(x, axes, op.Bool("keepdim"));
  const Term deviation = x - ReduceInOnnx(op, "ReduceMean", x, ListedOrEverything(x, axes, true));
  Term count(op, op.Int64(1));
  for (const int64_t axis : extent.known ? *extent.known : Iota(0, op.In(0).rank()))
    count = count * AxisSize(op, x, axis);
  const ElementType wide = WideFloat(x.element());
  const Term divisor = (count - op.Int64(correction)).To(wide).With("Max", 0);
  const Term variance = ReduceInOnnx(op, "ReduceSumSquare", deviation.To(wide), extent) / divisor;
  op.Return((takes_root ? variance.Apply("Sqrt") : variance).To(x.element()));
  if (op.Wanted(1) && (op.type() == "ReduceStd" || op.Bool("is_mean_out")))
    op.Set(1, ReduceInOnnx(op, "ReduceMean", x, extent));
  op.Ignore({"is_mean_out"});
}

// Running sums and products.

void AddCumulative(Rules& rules, std::string_view onnx, std::string_view ge,
                   std::string_view ge_with_attribute, Evidence evidence) {
  const auto flags = [](Op& op) {
    return Attrs{{"exclusive", op.Bool("exclusive")}, {"reverse", op.Bool("reverse")}};
  };
  const auto to_ge = [=](Op& op) {
    op.ReturnGe(ge, {op.In(0), AsScalar(op, op.In(1))}, flags(op));
  };
  const auto to_onnx = [=](Op& op) {
    const Value axis = op.type() == ge ? AsScalar(op, op.In(1)) : op.Int64(op.Int("axis"));
    op.Return(Input(op, 0).With(onnx, axis, flags(op)));
  };
  rules.FromOnnx(onnx, ge, to_ge, evidence);
  rules.FromGe(ge, onnx, to_onnx, evidence);
  rules.FromGe(ge_with_attribute, onnx, to_onnx, evidence);
}

}  // namespace

std::optional<Ints> RecoverReducedAxes(Op& op, bool keeps_dims) {
  const Value x = op.In(0);
  const std::optional<Shape> result = DescribedShape(op, keeps_dims);
  if (!result || !x.has_rank()) return std::nullopt;
  if (!keeps_dims) {
    // Sizes can be matched only if the dump knew the same ones as we do.
    const Shape described = op.InputDescriptor(0)->shape.value_or(Shape());
    if (!HaveSameSizes(described, x.shape())) return std::nullopt;
    const std::optional<Ints> axes = DroppedAxes(x.shape(), *result, false);
    return axes == DroppedAxes(x.shape(), *result, true) ? axes : std::nullopt;
  }
  if (result->size() != x.rank()) return std::nullopt;
  // It makes no difference whether an axis of size 1 is among them.
  Ints axes;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    if ((*result)[axis].size == 1) axes.push_back(axis);
  }
  return axes;
}

void AddReductionRules(Rules& rules) {
  using enum Evidence;
  for (const std::string_view type :
       {"ReduceLogSumExp", "ReduceMax", "ReduceMean", "ReduceMin", "ReduceProd", "ReduceSum"})
    rules.FromOnnx(type, type, [type](Op& op) { op.Return(ReduceInGe(op, type, Input(op, 0))); });
  rules.FromOnnx("ReduceL1", "LpNormV2, or Abs and ReduceSum", [](Op& op) { NormToGe(op, 1); });
  rules.FromOnnx("ReduceL2", "LpNormV2, or ReduceSum and Sqrt", [](Op& op) { NormToGe(op, 2); });
  rules.FromOnnx("ReduceLogSum", "ReduceSum, Log", LogSumToGe);
  rules.FromOnnx("ReduceSumSquare", "SquareSumV1, or Mul and ReduceSum", SumSquareToGe);

  for (const Reduction& reduction : std::initializer_list<Reduction>{
           {"EuclideanNorm", "ReduceL2", false, kInferred},
           {"EuclideanNormD", "ReduceL2", false, kInferred},
           {"ReduceAll", "ReduceMin", false},
           {"ReduceAllD", "ReduceMin", false},
           {"ReduceAny", "ReduceMax", false},
           {"ReduceAnyD", "ReduceMax", false},
           {"ReduceLogSum", "ReduceLogSum", false, kInferred},
           {"ReduceLogSumExp", "ReduceLogSumExp", true},
           {"ReduceMax", "ReduceMax", true},
           {"ReduceMaxD", "ReduceMax", false},
           {"ReduceMean", "ReduceMean", true},
           {"ReduceMeanD", "ReduceMean", true},
           {"ReduceMin", "ReduceMin", true},
           {"ReduceMinD", "ReduceMin", false},
           {"ReduceProd", "ReduceProd", true},
           {"ReduceProdD", "ReduceProd", false},
           {"ReduceSum", "ReduceSum", true},
           {"ReduceSumD", "ReduceSum", false},
       }) {
    rules.FromGe(
        reduction.ge, reduction.ge.starts_with("ReduceA") ? "ReduceSum, compared" : reduction.onnx,
        [reduction](Op& op) { ReductionToOnnx(op, reduction); }, reduction.evidence);
  }
  AddUnaryFormulas(rules, kDocumented,
                   {{"LpNorm", "ReduceL1, ReduceL2, or Pow and ReduceSum", Norm},
                    {"LpNormV2", "ReduceL1, ReduceL2, or Pow and ReduceSum", Norm},
                    {"SquareSumV1", "ReduceSumSquare", SquareSum}});
  AddUnaryFormulas(rules, kInferred, {{"Reduction", "a reduction, Mul", CaffeReduction}});
  rules.FromGe(
      "ReduceStd", "ReduceMean, ReduceSumSquare, Sqrt",
      [](Op& op) { MomentsToOnnx(op, true, op.Bool("unbiased") ? 1 : 0); }, kInferred);
  rules.FromGe(
      "ReduceStdV2", "ReduceMean, ReduceSumSquare, Sqrt",
      [](Op& op) { MomentsToOnnx(op, true, op.Int("correction")); }, kInferred);
  rules.FromGe(
      "ReduceVar", "ReduceMean, ReduceSumSquare",
      [](Op& op) { MomentsToOnnx(op, false, op.Int("correction")); }, kInferred);
  AddCumulative(rules, "CumSum", "Cumsum", "CumsumD", kDocumented);
  AddCumulative(rules, "CumProd", "Cumprod", "CumprodD", kInferred);
  AddOrderingRules(rules);
}

}  // namespace graphport::ops
