#include "graphport/converters/ops/rules/rotary_and_gates.h"

#include "graphport/converters/ops/idioms.h"
#include "graphport/converters/ops/rules/formulas.h"

namespace graphport::ops {
namespace {

// Which elements of the last axis form pairs. The numbers are RotaryPositionEmbedding's.
enum Pairing : uint8_t { kHalves, kNeighbours, kQuarters, kNeighboursToHalves };

// a0, b0, a1, b1, ... along the last axis.
Value Interleaved(Op& op, Value a, Value b) {
  const Value pairs = Concat(op, {Unsqueeze(op, a, {-1}), Unsqueeze(op, b, {-1})}, -1);
  Ints sizes(a.rank(), 0);
  sizes.back() = a.dim(-1).known() && a.size(-1) <= INT32_MAX ? 2 * a.size(-1) : -1;
  return Reshape(op, pairs, sizes);
}

// The head size must be known unless the whole head turns.
void RotaryEmbeddingToGe(Op& op) {
  const Value input = op.In(0);
  const bool is_flat = input.rank() == 3;
  const int64_t heads = op.Has("num_heads") ? op.Int("num_heads") : 0;
  Require(!is_flat || heads > 0, "an input of rank 3 needs num_heads");
  const int64_t head_size = is_flat && input.dim(2).known() ? input.size(2) / heads : -1;
  const Value x = is_flat ? Reshape(op, input, {0, 0, heads, head_size}) : input;
  const int64_t declared = op.Int("rotary_embedding_dim");
  Require(declared >= 0, "its rotary_embedding_dim is negative");
  const int64_t width = declared > 0 ? declared : x.dim(3).size;
  const bool is_partial = width != x.dim(3).size;
  const Pairing pairing = op.Bool("interleaved") ? kNeighbours : kHalves;
  const auto widened = [&](Value cache) {
    if (op.Optional(3)) cache = op.Onnx("Gather", {cache, op.In(3)});
    if (width > 0 && cache.dim(-1).size != width / 2) cache = Slice(op, cache, -1, 0, width / 2);
    cache = Unsqueeze(op, cache, {is_flat ? 2 : 1});
    return pairing == kHalves ? Concat(op, {cache, cache}, -1) : Interleaved(op, cache, cache);
  };
  const Value turning = is_partial ? Slice(op, x, 3, 0, width) : x;
  Value y = op.Ge("RotaryPositionEmbedding", {turning, widened(op.In(1)), widened(op.In(2))},
                  {{"mode", int{pairing}}}, turning.type());
  if (is_partial) y = Concat(op, {y, Slice(op, x, 3, width, INT32_MAX)}, 3);
  op.Return(is_flat ? ReshapeLike(op, y, input) : y);
}

// x * cos + turned(x) * sin, where each pair (a, b) turns into (-b, a).
Value Rotated(Op& op, Value input, Value cos, Value sin, int64_t pairing) {
  Require(pairing >= kHalves && pairing <= kNeighboursToHalves, "its mode is not supported");
  Value x = Widened(op, input);
  const bool is_strided = pairing == kNeighbours || pairing == kNeighboursToHalves;
  const Values parts =
      is_strided ? Values{Slice(op, x, -1, 0, INT32_MAX, 2), Slice(op, x, -1, 1, INT32_MAX, 2)}
                 : EqualParts(op, x, -1, pairing == kQuarters ? 4 : 2);
  if (pairing == kNeighboursToHalves) x = Concat(op, parts, -1);
  Values turned;
  for (size_t i = 0; i < parts.size(); i += 2)
    turned.insert(turned.end(), {op.Onnx("Neg", {parts[i + 1]}), parts[i]});
  const Value other =
      pairing == kNeighbours ? Interleaved(op, turned[0], turned[1]) : Concat(op, turned, -1);
  return Cast(op, Plus(op, Times(op, x, cos), Times(op, other, sin)), input.element());
}

void ApplyRotaryToOnnx(Op& op) {
  // In every layout the tables broadcast against the heads.
  Require(op.Int("layout") >= 1 && op.Int("layout") <= 3, "its layout is not supported");
  const std::string_view mode = op.String("rotary_mode");
  Require(mode == "half" || mode == "interleave" || mode == "quarter", "the rotary_mode ", mode,
          " is not supported");
  Pairing pairing = kHalves;
  if (mode != "half") pairing = mode == "quarter" ? kQuarters : kNeighbours;
  for (const size_t i : {0, 1})
    op.Set(i, Rotated(op, op.In(i), op.In("cos"), op.In("sin"), pairing));
}

void SwiGluToOnnx(Op& op) {
  const Values halves = EqualParts(op, Widened(op, op.In(0)), op.Int("dim"), 2);
  op.Return(Cast(op, Times(op, Silu(op, halves[0]), halves[1]), op.In(0).element()));
}

void GeGluToOnnx(Op& op) {
  const Values halves = EqualParts(op, Widened(op, op.In(0)), op.Int("dim"), 2);
  const size_t gate = op.Bool("activate_left") ? 0 : 1;
  const int64_t approximate = op.Int("approximate");
  Require(approximate == 0 || approximate == 1, "its approximate must be 0 or 1");
  const Value gelu =
      op.Ge("GeluV2", {halves[gate]}, {{"approximate", approximate == 1 ? "tanh" : "none"}});
  op.Return(Cast(op, Times(op, gelu, halves[1 - gate]), op.In(0).element()));
  if (op.Wanted(1)) op.Set(1, Cast(op, gelu, op.In(0).element()));
}

}  // namespace

void AddRotaryAndGateRules(Rules& rules) {
  constexpr std::string_view kSpelledOut = "Split, Concat and arithmetic";
  rules.FromOnnx("RotaryEmbedding", "RotaryPositionEmbedding", RotaryEmbeddingToGe,
                 Evidence::kInferred);
  rules.FromGe("RotaryMul", kSpelledOut,
               [](Op& op) { op.Return(Rotated(op, op.In(0), op.In(1), op.In(2), kHalves)); });
  rules.FromGe("RotaryPositionEmbedding", kSpelledOut, [](Op& op) {
    op.Return(Rotated(op, op.In(0), op.In(1), op.In(2), op.Int("mode")));
  });
  rules.FromGe("ApplyRotaryPosEmb", kSpelledOut, ApplyRotaryToOnnx);
  rules.FromGe("SwiGlu", "Split, Sigmoid, Mul", SwiGluToOnnx);
  rules.FromGe("GeGluV2", "Split, Gelu, Mul", GeGluToOnnx);
}

}  // namespace graphport::ops
