// Attention is computed with the axes batch, head, position and feature: "BNSD".
#include <algorithm>
#include <cmath>
#include <limits>

#include "graphport/converters/ops/idioms.h"
#include "graphport/converters/ops/rules.h"
#include "graphport/converters/ops/rules/formulas.h"
#include "graphport/converters/ops/rules/index_lists.h"
#include "graphport/converters/ops/rules/rotary_and_gates.h"

namespace graphport::ops {
namespace {

using enum ElementType;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// In "BSH" and "SBH" the last axis holds the features of all heads.
Value SplitHeads(Op& op, Value x, std::string_view layout, int64_t heads) {
  if (!layout.ends_with('H')) return Relayout(op, x, layout, "BNSD");
  Require(x.rank() == 3 && heads > 0 && (!x.dim(2).known() || x.size(2) % heads == 0),
          "its inputs cannot be split into ", heads, " heads");
  x = Reshape(op, x, {0, 0, heads, x.dim(2).known() ? x.size(2) / heads : -1});
  return Relayout(op, x, absl::StrCat(layout.substr(0, 2), "ND"), "BNSD");
}

Value JoinHeads(Op& op, Value y, std::string_view layout) {
  if (!layout.ends_with('H')) return Relayout(op, y, "BNSD", layout);
  return Reshape(op, Relayout(op, y, "BNSD", absl::StrCat(layout.substr(0, 2), "ND")), {0, 0, -1});
}

// Consecutive heads of the query share one head of the key and the value.
Value ForEachQueryHead(Op& op, Value x, Value query) {
  if (x.dim(1).known() && query.dim(1).known()) {
    Require(x.size(1) > 0 && query.size(1) % x.size(1) == 0,
            "its key's heads do not divide its query's");
    if (x.size(1) == 1 || x.size(1) == query.size(1)) return x;
    return Repeated(op, x, 1, op.Int64(query.size(1) / x.size(1)), query);
  }
  return Repeated(op, x, 1, Over(op, SizeAlong(op, query, 1), SizeAlong(op, x, 1)), query);
}

Value Scores(Op& op, Value query, Value key) {
  return op.Onnx("MatMul", {query, SwapLastAxes(op, ForEachQueryHead(op, key, query))});
}

// How far each key comes after each query.
Value Distances(Op& op, Value query, Value key) {
  return Minus(op, Positions(op, key, 2), Unsqueeze(op, Positions(op, query, 2), {1}));
}

Value PerBatch(Op& op, Value lengths) {
  return lengths ? Unsqueeze(op, AsInt64List(op, lengths), {1, 2, 3}) : lengths;
}

Value KeysPast(Op& op, Value key, Value lengths) {
  return op.Onnx("GreaterOrEqual", {Positions(op, key, 2), lengths});
}

// From opset 24 a mask may stop short of the keys, which hides the rest.
Value MaskBias(Op& op, Value mask, Value key, ElementType element) {
  mask = mask.element() == kBool
             ? op.Onnx("Where", {mask, op.Scalar(0, element), op.Scalar(-kInfinity, element)})
             : Cast(op, mask, element);
  if (op.opset() < 24 || mask.rank() == 0) return mask;
  const Dim width = mask.dim(-1);
  if (width.size == 1 || (width.known() && width == key.dim(2))) return mask;
  const Value missing = width.known() && key.dim(2).known()
                            ? op.Int64s({key.size(2) - width.size})
                            : Minus(op, SizeList(op, key, 2), SizeList(op, mask, -1));
  const Value pads = Concat(op, {op.Int64s(Ints((2 * mask.rank()) - 1, 0)), missing}, 0);
  return op.Onnx("Pad", {mask, pads, op.Scalar(-kInfinity, element)});
}

Value ScaledQuery(Op& op, Value query) {
  if (op.Has("scale")) return Scaled(op, query, op.Float("scale"));
  if (query.dim(3).known()) return Scaled(op, query, 1 / std::sqrt(query.size(3)));
  return Over(op, query, op.Onnx("Sqrt", {Cast(op, SizeAlong(op, query, 3), kFloat32)}));
}

// ONNX's own body loses the static sizes, and pads a short mask only in some cases.
void AttentionToGe(Op& op) {
  const std::string_view layout = op.In(0).rank() == 3 ? "BSH" : "BNSD";
  const auto heads = [&](size_t input, std::string_view count) {
    return SplitHeads(op, op.In(input), layout, op.Has(count) ? op.Int(count) : 0);
  };
  const auto after = [&](Value past, Value x) { return past ? Concat(op, {past, x}, 2) : x; };
  const Value past_key = op.Optional(4);
  const Value query = heads(0, "q_num_heads");
  const Value key = after(past_key, heads(1, "kv_num_heads"));
  const Value value = after(op.Optional(5), heads(2, "kv_num_heads"));
  const ElementType element = query.element();

  // The stages that qk_matmul_output_mode chooses from.
  Values stages = {Scores(op, ScaledQuery(op, query), key)};
  Value scores = stages[0];
  if (const float cap = op.Float("softcap"); cap != 0)
    scores = Scaled(op, op.Onnx("Tanh", {WithNumber(op, "Div", scores, cap)}), cap);
  stages.push_back(scores);
  if (op.Optional(3)) scores = Plus(op, scores, MaskBias(op, op.In(3), key, element));
  if (op.Bool("is_causal")) {
    const Value past = past_key ? SizeAlong(op, past_key, 2) : op.Int64(0);
    scores =
        Replaced(op, scores, op.Onnx("Greater", {Distances(op, query, key), past}), -kInfinity);
  }
  if (op.Optional(6))
    scores = Replaced(op, scores, KeysPast(op, key, PerBatch(op, op.In(6))), -kInfinity);
  stages.push_back(scores);
  if (op.Has("softmax_precision")) scores = Cast(op, scores, op.Element("softmax_precision"));
  stages.push_back(Cast(op, op.Onnx("Softmax", {scores}), element));

  const Value y =
      op.Onnx("MatMul", {stages[3], Cast(op, ForEachQueryHead(op, value, query), element)});
  op.Return({JoinHeads(op, y, layout), key, value, stages[op.Int("qk_matmul_output_mode")]});
}

// How one of GE's fused operators spells things. An empty name is one that it lacks.
struct Fused {
  std::string_view type;
  std::string_view heads = "num_heads";
  std::string_view scale = "scale_value";
  std::string_view before = "pre_tokens";
  std::string_view after = "next_tokens";
  std::string_view query_lengths = "actual_seq_lengths";
  std::string_view key_lengths = "actual_seq_lengths_kv";
  size_t result = 0;
};

enum SparseMode : uint8_t { kMaskInBand, kMask, kCausalFromStart, kCausalFromEnd, kBandFromEnd };

// True where a query does not see a key. It is omitted if all see all.
Value Hidden(Op& op, const Fused& fused, Value query, Value key) {
  Value hidden;
  const auto hide = [&](Value more) { hidden = hidden ? op.Onnx("Or", {hidden, more}) : more; };
  const Value query_lengths = PerBatch(op, op.Optional(fused.query_lengths));
  const Value key_lengths = PerBatch(op, op.Optional(fused.key_lengths));
  if (key_lengths) hide(KeysPast(op, key, key_lengths));
  if (query_lengths)
    hide(op.Onnx("GreaterOrEqual", {Unsqueeze(op, Positions(op, query, 2), {1}), query_lengths}));

  const int64_t mode = fused.before.empty() ? int64_t{kMask} : op.Int("sparse_mode");
  Require(mode >= kMaskInBand && mode <= kBandFromEnd, "its sparse_mode is not supported");
  op.Ignore({fused.before, fused.after});
  const Value mask = op.Optional("atten_mask");
  // In the later modes the mask is a fixed template.
  if (mask && mode <= kMask) {
    Require(!IsFloat(mask.element()), "a mask of floats is not supported");
    // The mask of a decoding step has no axis for the query.
    const bool is_step = fused.before.empty() || query.dim(2).size == 1;
    const int64_t missing = mask.rank() == 3 || (mask.rank() == 2 && is_step) ? 4 - mask.rank() : 0;
    hide(Unsqueeze(op, Cast(op, mask, kBool), Iota(1, 1 + missing)));
  }
  if (mode == kMask || (mode == kMaskInBand && !mask)) return hidden;
  Require(mask || fused.result == 0, "without a mask it may ignore its sparse_mode");

  Value distances = Distances(op, query, key);
  if (mode >= kCausalFromEnd) {
    distances = Minus(op, distances,
                      Minus(op, key_lengths ? key_lengths : SizeAlong(op, key, 2),
                            query_lengths ? query_lengths : SizeAlong(op, query, 2)));
  }
  const bool is_band = mode == kMaskInBand || mode == kBandFromEnd;
  hide(op.Onnx("Greater", {distances, op.Int64(is_band ? op.Int(fused.after) : 0)}));
  if (is_band)
    hide(op.Onnx("Greater", {op.Onnx("Neg", {distances}), op.Int64(op.Int(fused.before))}));
  return hidden;
}

// Releases differ in the attribute's default, so the sizes decide where they can.
int64_t KeyHeads(Op& op, Value query, Value key, std::string_view layout) {
  constexpr std::string_view kName = "num_key_value_heads";
  op.Ignore({kName});
  if (!layout.ends_with('H')) return 0;
  if (key.dim(-1).known() && query.dim(3).size > 0) return key.size(-1) / query.size(3);
  Require(op.Has(kName), "the number of its key's heads is not known (see --input-shape)");
  return op.Int(kName) != 0 ? op.Int(kName) : query.size(1);
}

void FusedAttentionToOnnx(Op& op, const Fused& fused) {
  const std::string_view declared = op.String("input_layout");
  const bool changes_layout = declared == "BNSD_BSND";
  const std::string_view layout = changes_layout ? "BNSD" : declared;
  Require(layout == "BSH" || layout == "SBH" || layout == "BSND" || layout == "BNSD",
          "the input_layout ", layout, " is not supported");
  op.Ignore({"inner_precise"});
  const auto operand = [&](std::string_view port) {
    const Values parts = op.Inputs(port);
    Require(parts.size() == 1, "its ", port, " must be one tensor");
    Require(IsFloat(parts[0].element()), "quantised inputs are not supported");
    return Widened(op, parts[0]);
  };
  const Value query = SplitHeads(op, operand("query"), layout, op.Int(fused.heads));
  const int64_t key_heads = KeyHeads(op, query, op.In("key"), layout);
  const Value key = SplitHeads(op, operand("key"), layout, key_heads);
  const Value value = SplitHeads(op, operand("value"), layout, key_heads);
  const Value scores =
      Plus(op, Scaled(op, Scores(op, query, key), op.Float(fused.scale)), op.Optional("pse_shift"));
  const Value hidden = Hidden(op, fused, query, key);
  Value weights = op.Onnx("Softmax", {hidden ? Replaced(op, scores, hidden, -kInfinity) : scores});
  // A query that sees nothing, such as one past the end, gives zeros.
  if (hidden) weights = Replaced(op, weights, hidden, 0);
  const Value y = op.Onnx("MatMul", {weights, ForEachQueryHead(op, value, query)});
  op.Set(fused.result,
         Cast(op, JoinHeads(op, y, changes_layout ? "BSND" : layout), op.In("query").element()));
}

}  // namespace

void AddAttentionRules(Rules& rules) {
  AddRotaryAndGateRules(rules);
  rules.FromOnnx("Attention", "BatchMatMulV2, SoftmaxV2", AttentionToGe, Evidence::kInferred);
  for (const Fused& fused : {
           Fused{.type = "PromptFlashAttention"},
           Fused{.type = "FusedInferAttentionScore", .scale = "scale"},
           Fused{.type = "IncreFlashAttention",
                 .before = "",
                 .after = "",
                 .query_lengths = "",
                 .key_lengths = "actual_seq_lengths"},
           Fused{.type = "FlashAttentionScore",
                 .heads = "head_num",
                 .before = "pre_tockens",
                 .after = "next_tockens",
                 .result = 3},
       }) {
    rules.FromGe(
        fused.type, "MatMul, Softmax", [fused](Op& op) { FusedAttentionToOnnx(op, fused); },
        Evidence::kInferred);
  }
}

}  // namespace graphport::ops
