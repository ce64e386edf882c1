#include <algorithm>
#include <array>

#include "absl/strings/match.h"
#include "graphport/converters/ops/idioms.h"
#include "graphport/converters/ops/rules.h"
#include "graphport/converters/ops/rules/formulas.h"
#include "graphport/converters/ops/rules/index_lists.h"

namespace graphport::ops {
namespace {

// The inputs of ONNX's RNN, GRU and LSTM, which GE's Common operators share.
enum Input : uint8_t { kX, kW, kR, kBias, kLengths, kInitialH, kInitialC, kPeepholes, kInputCount };

struct Activation {
  std::string_view type;
  int parameter_count = 0;
  std::optional<float> alpha;
  std::optional<float> beta;
};

constexpr auto kActivations = std::to_array<Activation>({
    {"Sigmoid"},
    {"Tanh"},
    {"Relu"},
    {"Softsign"},
    {"Softplus"},
    {"LeakyRelu", 1},
    {"ThresholdedRelu", 1},
    {"Elu", 1},
    {"HardSigmoid", 2},
    {"Affine", 2},
    {"ScaledTanh", 2},
});
constexpr Activation kSigmoid = kActivations[0];
constexpr Activation kTanh = kActivations[1];

// One direction of a layer. Its inputs are ONNX's, without the axis for the direction.
struct Layer {
  std::string_view type;
  Values inputs;
  List<Activation> activations;
  bool is_reversed = false;
  std::optional<float> clip;
  bool couples_gates = false;
  bool resets_late = false;
};

List<Activation> UsualActivations(std::string_view type) {
  if (type == "LSTM") return {kSigmoid, kTanh, kTanh};
  return type == "GRU" ? List<Activation>{kSigmoid, kTanh} : List<Activation>{kTanh};
}

// Each takes as many numbers from the two lists as it has parameters.
List<Activation> ReadActivations(Op& op, size_t directions) {
  const Floats alphas = op.Has("activation_alpha") ? op.FloatList("activation_alpha") : Floats();
  const Floats betas = op.Has("activation_beta") ? op.FloatList("activation_beta") : Floats();
  const List<Activation> usual = UsualActivations(op.type());
  List<Activation> activations;
  size_t next_alpha = 0;
  size_t next_beta = 0;
  for (size_t i = 0; i < directions * usual.size(); ++i) {
    const std::string_view name =
        op.Has("activations") ? op.StringList("activations")[i] : usual[i % usual.size()].type;
    const auto* const known = std::ranges::find_if(
        kActivations, [&](const Activation& a) { return absl::EqualsIgnoreCase(a.type, name); });
    Require(known != kActivations.end(), "the activation ", name, " is not one of ONNX's");
    Activation& activation = activations.emplace_back(*known);
    if (known->parameter_count > 0 && next_alpha < alphas.size())
      activation.alpha = alphas[next_alpha++];
    if (known->parameter_count > 1 && next_beta < betas.size())
      activation.beta = betas[next_beta++];
  }
  return activations;
}

Value Activate(Op& op, const Activation& activation, Value x) {
  const auto& [type, count, alpha, beta] = activation;
  if (type == "Affine" || type == "ScaledTanh") {
    if (!alpha || !beta) Refuse("the activation ", type, " needs an alpha and a beta");
    return type == "Affine" ? WithNumber(op, "Add", Scaled(op, x, *alpha), *beta)
                            : Scaled(op, op.Onnx("Tanh", {Scaled(op, x, *beta)}), *alpha);
  }
  Attrs attributes;
  if (alpha) attributes.emplace_back("alpha", *alpha);
  if (beta) attributes.emplace_back("beta", *beta);
  return op.Onnx(type, {x}, attributes);
}

// One step: the next h, and for an LSTM the next c. `from_x` is the input's share of the gates.
Values Step(Op& op, const Layer& layer, Value from_x, Value recurrence, Value bias,
            const Values& state) {
  const Value h = state[0];
  const auto gate = [&](size_t activation, Value a, Value b) {
    Value sum = Plus(op, a, b);
    if (layer.clip) {
      sum = op.Onnx("Clip", {sum, op.Scalar(-*layer.clip, sum.element()),
                             op.Scalar(*layer.clip, sum.element())});
    }
    return Activate(op, layer.activations[activation], sum);
  };
  const auto rest = [&](Value share) { return Minus(op, op.Scalar(1, h.element()), share); };
  const auto recur = [&](Value v) { return Plus(op, op.Onnx("MatMul", {v, recurrence}), bias); };
  if (layer.type == "RNN") return {gate(0, from_x, recur(h))};
  if (layer.type == "GRU") {
    const Values xs = EqualParts(op, from_x, 1, 3);
    const Values hs = EqualParts(op, recur(h), 1, 3);
    const Value update = gate(0, xs[0], hs[0]);
    const Value reset = gate(0, xs[1], hs[1]);
    const Value candidate =
        gate(1, xs[2],
             layer.resets_late ? Times(op, reset, hs[2])
                               : EqualParts(op, recur(Times(op, reset, h)), 1, 3)[2]);
    return {Plus(op, Times(op, rest(update), candidate), Times(op, update, h))};
  }
  // The gates are input, output, forget and cell.
  const Values sums = EqualParts(op, Plus(op, from_x, recur(h)), 1, 4);
  const Value peepholes = layer.inputs[kPeepholes];
  const Values views = peepholes ? EqualParts(op, peepholes, 0, 3) : Values();
  const auto peeping = [&](size_t i, Value c) {
    return gate(0, sums[i], peepholes ? Times(op, c, views[i]) : Value());
  };
  const Value input = peeping(0, state[1]);
  const Value forget = layer.couples_gates ? rest(input) : peeping(2, state[1]);
  const Value c = Plus(op, Times(op, forget, state[1]), Times(op, input, gate(1, sums[3], {})));
  return {Times(op, peeping(1, c), Activate(op, layer.activations[2], c)), c};
}

// The history of state `recorded`, then the last value of each state.
Values Loop(Op& op, const Layer& layer, size_t recorded = 0) {
  const Values& in = layer.inputs;
  const Values biases = in[kBias] ? EqualParts(op, in[kBias], 0, 2) : Values(2);
  const Value from_x = Plus(op, op.Onnx("MatMul", {in[kX], SwapLastAxes(op, in[kW])}), biases[0]);
  const Value recurrence = SwapLastAxes(op, in[kR]);
  const Value steps = SizeAlong(op, in[kX], 0);
  const Value lengths =
      in[kLengths] ? Unsqueeze(op, Cast(op, in[kLengths], ElementType::kInt64), {1}) : Value();
  const auto zeros = [&](const Values& sizes) {
    return Filled(op, 0, in[kX].element(), Concat(op, sizes, 0));
  };
  const Value batch = SizeList(op, in[kX], 1);
  const Value hidden = SizeList(op, in[kR], 1);
  Values initial = {op.Int64(0), zeros({SizeList(op, in[kX], 0), batch, hidden})};
  for (size_t i = kInitialH; i <= (layer.type == "LSTM" ? kInitialC : kInitialH); ++i)
    initial.push_back(in[i] ? in[i] : zeros({batch, hidden}));

  const auto goes_on = [&](const Values& now) { return op.Onnx("Less", {now[0], steps}); };
  Values results = op.While(initial, goes_on, [&](const Values& now) {
    const Value done = WithNumber(op, "Add", now[0], 1);
    const Value time = layer.is_reversed ? Minus(op, steps, done) : now[0];
    const Values state(now.begin() + 2, now.end());
    Values next = Step(op, layer, op.Onnx("Gather", {from_x, time}), recurrence, biases[1], state);
    Value record = next[recorded];
    if (lengths) {
      // Past its length a sequence keeps its state, so in reverse it starts at its own end.
      const Value is_over = op.Onnx("GreaterOrEqual", {time, lengths});
      record = Replaced(op, record, is_over, 0);
      for (size_t i = 0; i < next.size(); ++i)
        next[i] = op.Onnx("Where", {is_over, state[i], next[i]});
    }
    const Value history =
        op.Onnx("ScatterND", {now[1], Unsqueeze(op, time, {0, 1}), Unsqueeze(op, record, {0})});
    next.insert(next.begin(), {done, history});
    return next;
  });
  results.erase(results.begin());
  // As in ONNX Runtime, an empty sequence ends in zeros.
  for (size_t i = 1; lengths && i < results.size(); ++i)
    results[i] = Replaced(op, results[i], WithNumber(op, "Equal", lengths, 0), 0);
  return results;
}

// `layer` has the inputs and the activations of all directions.
Values LoopEachDirection(Op& op, const Layer& layer, int64_t directions) {
  const int64_t share = std::ssize(layer.activations) / directions;
  List<Values> parts(layer.type == "LSTM" ? 3 : 2);
  for (int64_t direction = 0; direction < directions; ++direction) {
    Layer own = layer;
    own.is_reversed = layer.is_reversed || direction == 1;
    own.activations.assign(layer.activations.begin() + (direction * share),
                           layer.activations.begin() + ((direction + 1) * share));
    for (const Input i : {kW, kR, kBias, kInitialH, kInitialC, kPeepholes}) {
      if (own.inputs[i]) own.inputs[i] = op.Onnx("Gather", {own.inputs[i], op.Int64(direction)});
    }
    const Values results = Loop(op, own);
    for (size_t i = 0; i < parts.size(); ++i)
      parts[i].push_back(Unsqueeze(op, results[i], {i == 0 ? 1 : 0}));
  }
  Values results;
  for (const Values& part : parts) results.push_back(Concat(op, part, results.empty() ? 1 : 0));
  return results;
}

int64_t DirectionCount(std::string_view direction) {
  Require(direction == "forward" || direction == "reverse" || direction == "bidirectional",
          "the direction ", direction, " is not supported");
  return direction == "bidirectional" ? 2 : 1;
}

// The vendor's converter writes 0.
int64_t HiddenSize(Op& op) {
  const int64_t declared = op.Has("hidden_size") ? op.Int("hidden_size") : 0;
  return declared > 0 ? declared : op.In(kR).size(2);
}

Values CommonLayer(Op& op, const Layer& layer, std::string_view direction) {
  const Value x = layer.inputs[kX];
  const Dim steps = x.has_rank() ? x.dim(0) : Dim();
  const Dim batch = x.has_rank() ? x.dim(1) : Dim();
  const Dim directions{DirectionCount(direction)};
  const Dim hidden{HiddenSize(op)};
  Types results(layer.type == "LSTM" ? 3 : 2,
                op.pool().TensorType(x.element(), Shape({directions, batch, hidden})));
  results[0] = op.pool().TensorType(x.element(), Shape({steps, directions, batch, hidden}));
  Attrs attributes = {{"direction", direction}, {"hidden_size", hidden.size}};
  if (layer.type == "GRU") attributes.emplace_back("linear_before_reset", int{layer.resets_late});
  return op.GeN(absl::StrCat("Common", layer.type), layer.inputs, attributes, results);
}

// GE declares activations, clip and input_forget, but nothing shows that it honours them.
void LayerToGe(Op& op) {
  const std::string_view direction = op.String("direction");
  const int64_t directions = DirectionCount(direction);
  Layer layer{.type = op.type(),
              .inputs = op.Inputs(),
              .activations = ReadActivations(op, directions),
              .is_reversed = direction == "reverse",
              .clip = op.Has("clip") ? std::optional(op.Float("clip")) : std::nullopt,
              .couples_gates = op.type() == "LSTM" && op.Bool("input_forget"),
              .resets_late = op.type() == "GRU" && op.Bool("linear_before_reset")};
  Require(layer.clip.value_or(1) > 0, "its clip must be positive");
  layer.inputs.resize(kInputCount);
  op.Ignore({"hidden_size", "output_sequence"});
  const bool is_batch_first = op.Bool("layout");
  for (const Input i : {kX, kInitialH, kInitialC}) {
    if (is_batch_first && layer.inputs[i])
      layer.inputs[i] = Transpose(op, layer.inputs[i], {1, 0, 2});
  }
  const List<Activation> usual = UsualActivations(layer.type);
  bool is_common = layer.type != "RNN" && !layer.clip && !layer.couples_gates;
  for (size_t i = 0; i < layer.activations.size(); ++i)
    is_common = is_common && layer.activations[i].type == usual[i % usual.size()].type;
  const Values results =
      is_common ? CommonLayer(op, layer, direction) : LoopEachDirection(op, layer, directions);
  for (size_t i = 0; i < results.size(); ++i) {
    const Ints order = i == 0 ? Ints{2, 0, 1, 3} : Ints{1, 0, 2};
    if (op.Wanted(i)) op.Set(i, is_batch_first ? Transpose(op, results[i], order) : results[i]);
  }
}

void CommonLayerToOnnx(Op& op) {
  const bool is_lstm = op.type() == "CommonLSTM";
  const std::string_view flag = is_lstm ? "input_forget" : "linear_before_reset";
  DirectionCount(op.String("direction"));
  Attrs attributes = {
      {"direction", op.String("direction")}, {"hidden_size", HiddenSize(op)}, {flag, op.Int(flag)}};
  if (op.Float("clip") > 0) attributes.emplace_back("clip", op.Float("clip"));
  if (!op.StringList("activations").empty())
    attributes.emplace_back("activations", op.StringList("activations"));
  for (const std::string_view name : {"activation_alpha", "activation_beta"}) {
    if (!op.FloatList(name).empty()) attributes.emplace_back(name, op.FloatList(name));
  }
  Values inputs = op.Inputs();
  if (inputs[kLengths]) inputs[kLengths] = Cast(op, inputs[kLengths], ElementType::kInt32);
  op.Return(op.OnnxN(is_lstm ? "LSTM" : "GRU", is_lstm ? 3 : 2, inputs, attributes));
}

// GE's Dynamic operators have the gates along the last axis, in the order that gate_order spells.
Value InOnnxOrder(Op& op, Value value, std::string_view onnx_order) {
  const std::string_view order = op.String("gate_order");
  Require(std::ranges::is_permutation(order, onnx_order), "the gate_order ", order,
          " is not supported");
  const Values gates = EqualParts(op, value, -1, std::ssize(order));
  Values ordered;
  for (const char gate : onnx_order) ordered.push_back(gates[order.find(gate)]);
  value = Cast(op, Concat(op, ordered, -1), op.In("x").element());
  return value.rank() == 2 ? SwapLastAxes(op, value) : value;
}

Layer DynamicLayer(Op& op, std::string_view type, Value input_weight, Value hidden_weight,
                   const Values& biases) {
  const Value x = op.In("x");
  const std::string_view order = type == "LSTM" ? "iofj" : "zrh";
  op.Ignore({"is_training"});
  Layer layer{.type = type, .inputs = Values(kInputCount), .activations = UsualActivations(type)};
  Values& in = layer.inputs;
  in[kX] = x;
  in[kW] = InOnnxOrder(op, input_weight, order);
  in[kR] = InOnnxOrder(op, hidden_weight, order);
  Values halves;
  for (const Value& bias : biases) {
    halves.push_back(bias ? InOnnxOrder(op, bias, order)
                          : Filled(op, 0, x.element(), SizeList(op, in[kR], 0)));
  }
  in[kBias] = Concat(op, halves, 0);
  for (const auto& [i, port] : {std::pair(kInitialH, "init_h"), std::pair(kInitialC, "init_c")}) {
    const Value state = op.Optional(port);
    if (state) in[i] = Cast(op, state.rank() == 3 ? Squeeze(op, state, {0}) : state, x.element());
  }
  return layer;
}

// Every h, through ONNX's own operator.
Value OnnxLayer(Op& op, const Layer& layer) {
  Values inputs = layer.inputs;
  for (size_t i = kW; i < inputs.size(); ++i) {
    if (inputs[i]) inputs[i] = Unsqueeze(op, inputs[i], {0});
  }
  Attrs attributes = {{"hidden_size", layer.inputs[kR].size(1)}};
  if (layer.resets_late) attributes.emplace_back("linear_before_reset", 1);
  return Squeeze(op, op.Onnx(layer.type, inputs, attributes), {1});
}

void DynamicLstmToOnnx(Op& op) {
  // The first version stacks the input's weights on the state's.
  const bool is_stacked = op.type() == "DynamicRNN";
  const Value weight = op.In(is_stacked ? "w" : "weight_hidden");
  const int64_t hidden = weight.size(1) / 4;
  Require(hidden > 0, "its weight has no gates");
  Layer layer = DynamicLayer(
      op, "LSTM", is_stacked ? Slice(op, weight, 0, 0, -hidden) : op.In("weight_input"),
      is_stacked ? Slice(op, weight, 0, -hidden, INT32_MAX) : weight, {op.Optional("b"), {}});
  if (const float forget_bias = op.Float("forget_bias"); forget_bias != 0) {
    const Value per_gate =
        op.Constant(Numbers{0, 0, forget_bias, 0, 0, 0, 0, 0}, layer.inputs[kX].element(), {8, 1});
    layer.inputs[kBias] =
        Flat(op, Plus(op, Reshape(op, layer.inputs[kBias], {8, hidden}), per_gate));
  }
  const Value y = OnnxLayer(op, layer);
  op.Return(y);
  if (!is_stacked) return;
  op.Set(1, y);
  // ONNX's LSTM gives only the last c.
  if (op.Wanted(2)) op.Set(2, Loop(op, layer, 1)[0]);
}

void DynamicGruToOnnx(Op& op) {
  Layer layer = DynamicLayer(op, "GRU", op.In("weight_input"), op.In("weight_hidden"),
                             {op.Optional("bias_input"), op.Optional("bias_hidden")});
  layer.resets_late = op.Bool("reset_after");
  op.Return(Values(2, OnnxLayer(op, layer)));
}

}  // namespace

void AddRecurrentRules(Rules& rules) {
  using enum Evidence;
  rules.FromOnnx("RNN", "While", LayerToGe, kInferred);
  rules.FromOnnx("GRU", "CommonGRU, or While", LayerToGe);
  rules.FromOnnx("LSTM", "CommonLSTM, or While", LayerToGe);
  rules.FromGe("CommonGRU", "GRU", CommonLayerToOnnx);
  rules.FromGe("CommonLSTM", "LSTM", CommonLayerToOnnx);
  rules.FromGe("DynamicRNN", "LSTM", DynamicLstmToOnnx, kInferred);
  rules.FromGe("DynamicRNNV2", "LSTM", DynamicLstmToOnnx, kInferred);
  rules.FromGe("DynamicGRUV2", "GRU", DynamicGruToOnnx, kInferred);
}

}  // namespace graphport::ops
