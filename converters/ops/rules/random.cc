// The families have different generators, so these rules keep the distribution, and whether it is
// seeded, but not the numbers drawn.

#include <cmath>

#include "graphport/converters/ops/idioms.h"
#include "graphport/converters/ops/rules/formulas.h"
#include "graphport/converters/ops/rules/terms.h"

namespace graphport::ops {
namespace {

using enum ElementType;

// ONNX's seed is a float, which holds the integers below this.
constexpr uint64_t kSeedLimit = 1 << 24;

// GE takes two seeds of 0 for none, so the second is 1.
Attrs WithGeSeeds(Op& op, ElementType element) {
  if (!op.Has("seed")) return {{"dtype", element}};
  const double seed =
      op.type() == "Dropout" ? static_cast<double>(op.Int("seed")) : op.Float("seed");
  Require(std::isfinite(seed), "its seed is not a number");
  return {{"dtype", element},
          {"seed", static_cast<int64_t>(std::fmod(seed, kSeedLimit))},
          {"seed2", 1}};
}

// Nodes often share the first seed, and must still draw different numbers.
Attr OnnxSeed(uint64_t first, uint64_t second) {
  constexpr uint64_t kStride = 7919;
  return {"seed", static_cast<float>((first + ((second - 1) * kStride)) % kSeedLimit)};
}

Attrs OnnxSeeds(Op& op) {
  if (op.Int("seed") == 0 && op.Int("seed2") == 0) return {};
  return {OnnxSeed(op.Int("seed"), op.Int("seed2"))};
}

ElementType ElementOr(Op& op, Value like) {
  return op.Has("dtype") ? op.Element("dtype") : like.element();
}

Term DrawInGe(Op& op, std::string_view type, Value like, ElementType element) {
  return {op, op.Ge(type, {ShapeOf(op, like)}, WithGeSeeds(op, element),
                    op.WithElement(like.type(), element))};
}

void RandomToGe(Op& op) {
  const bool is_normal = op.type().starts_with("RandomNormal");
  const Value shape =
      op.type().ends_with("Like") ? ShapeOf(op, op.In(0)) : op.Int64s(op.IntList("shape"));
  const ElementType element = op.OutType()->element;
  op.Ignore({"dtype"});  // The inferred type has it.
  const Term drawn(op, op.Ge(is_normal ? "RandomStandardNormal" : "RandomUniform", {shape},
                             WithGeSeeds(op, element), op.OutType()));
  const double shift = op.Float(is_normal ? "mean" : "low");
  op.Return(drawn.Affine(is_normal ? op.Float("scale") : op.Float("high") - shift, shift));
}

void BernoulliToGe(Op& op) {
  const Term chance = Input(op, 0).To(WideFloat(op.In(0).element()));
  const Term drawn = DrawInGe(op, "RandomUniform", chance, chance.element());
  op.Return((drawn < chance).To(ElementOr(op, op.In(0))));
}

void MultinomialToGe(Op& op) {
  op.ReturnGe("Multinomial", {op.In(0), op.Int32(op.Int("sample_size"))},
              WithGeSeeds(op, op.Element("dtype")));
}

void DropoutToGe(Op& op) {
  const Term x = Input(op, 0);
  const Value ratio = op.Optional(1) ? op.In(1) : op.Scalar(0.5, kFloat32);
  const bool is_old_training = op.opset() < 7 && !op.Bool("is_test");
  const Value training = op.Optional(2) ? op.In(2) : op.Scalar(is_old_training ? 1 : 0, kBool);
  // The mask had the type of the data before opset 10.
  const ElementType mask_element = op.opset() < 10 ? x.element() : kBool;
  op.Ignore({"seed"});
  if (training.KnownInts() == Ints{0} || ratio.KnownNumbers() == Numbers{0}) {
    op.Return(x.Apply("Identity"));
    if (op.Wanted(1)) op.Set(1, op.Onnx("Expand", {op.Scalar(1, mask_element), ShapeOf(op, x)}));
    return;
  }
  const Term dropped = Term(op, training).Select(Cast(op, ratio, kFloat32), 0);
  const Term mask = DrawInGe(op, "RandomUniform", x, kFloat32).With("GreaterOrEqual", dropped);
  op.Return(x * mask.To(x.element()) / (dropped.Number(1) - dropped).To(x.element()));
  if (op.Wanted(1)) op.Set(1, mask.To(mask_element));
}

void DropoutToOnnx(Op& op) {
  op.Ignore({"dropout_ratio"});
  op.Return(op.Onnx("Identity", {op.In(0)}));
}

// ONNX Runtime draws only float32 and float64.
Term DrawInOnnx(Op& op, std::string_view type, Value shape, ElementType element, Attrs attributes) {
  Require(IsFloat(element), "it draws something other than floats");
  attributes.emplace_back("dtype", WideFloat(element));
  // Without a list of sizes, ONNX has no shape attribute.
  if (const std::optional<Ints> sizes = shape.KnownInts(); sizes && !sizes->empty()) {
    attributes.emplace_back("shape", *sizes);
    return {op, op.Onnx(type, {}, attributes)};
  }
  const Term like(op, op.Onnx("ConstantOfShape", {AsInt64List(op, shape)}));
  return like.Apply(absl::StrCat(type, "Like"), attributes);
}

void NormalToOnnx(Op& op) {
  const ElementType element = op.Element("dtype");
  op.Return(DrawInOnnx(op, "RandomNormal", op.In(0), element, OnnxSeeds(op)).To(element));
}

void UniformToOnnx(Op& op) {
  const ElementType element = op.Element("dtype");
  const Term drawn = DrawInOnnx(op, "RandomUniform", op.In(0), element, OnnxSeeds(op));
  if (drawn.element() == element) return op.Return(drawn);
  // Rounding to the nearest 16-bit float could give 1.
  const double steps = element == kFloat16 ? 2048 : 256;
  op.Return(((drawn * steps).Apply("Floor") / steps).To(element));
}

void UniformIntToOnnx(Op& op) {
  const Term low = Input(op, 1);
  const Term span = Input(op, 2).To(kFloat64) - low.To(kFloat64);
  const Term drawn = DrawInOnnx(op, "RandomUniform", op.In(0), kFloat64, OnnxSeeds(op));
  op.Return((drawn * span).To(low.element()) + low);
}

void BernoulliToOnnx(Op& op) {
  const Term chance = Input(op, 0).To(WideFloat(op.In(0).element()));
  const Attr seed =
      OnnxSeed(op.In("seed").single_int("seed"), op.In("offset").single_int("offset"));
  const ElementType element = op.Has("dtype") ? op.Element("dtype") : kUndefined;
  const Term drawn = chance.Apply("RandomUniformLike", {seed});
  op.Return((drawn < chance).To(element == kUndefined ? op.In(0).element() : element));
}

void MultinomialToOnnx(Op& op) {
  Attrs attributes = OnnxSeeds(op);
  attributes.emplace_back("dtype", op.Element("dtype"));
  attributes.emplace_back("sample_size", op.In(1).single_int("num_samples"));
  op.Return(Input(op, 0).To(kFloat32).Apply("Multinomial", attributes));
}

}  // namespace

void AddRandomRules(Rules& rules) {
  for (const std::string_view type : {"RandomNormal", "RandomNormalLike"})
    rules.FromOnnx(type, "RandomStandardNormal, Mul, Add", RandomToGe);
  for (const std::string_view type : {"RandomUniform", "RandomUniformLike"})
    rules.FromOnnx(type, "RandomUniform, Mul, Add", RandomToGe);
  rules.FromOnnx("Bernoulli", "RandomUniform, Less", BernoulliToGe);
  rules.FromOnnx("Dropout", "Identity; in training, RandomUniform and Mul", DropoutToGe);
  rules.FromOnnx("Multinomial", "Multinomial", MultinomialToGe);
  rules.FromGe("Dropout", "Identity", DropoutToOnnx, Evidence::kInferred);
  rules.FromGe("Multinomial", "Multinomial", MultinomialToOnnx);
  rules.FromGe("RandomStandardNormal", "RandomNormal", NormalToOnnx);
  rules.FromGe("RandomUniform", "RandomUniform", UniformToOnnx);
  rules.FromGe("RandomUniformInt", "RandomUniform, Cast", UniformIntToOnnx, Evidence::kInferred);
  rules.FromGe("StatelessBernoulliV2", "RandomUniformLike, Less", BernoulliToOnnx,
               Evidence::kInferred);
}

}  // namespace graphport::ops
