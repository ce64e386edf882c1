#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "absl/strings/ascii.h"
#include "graphport/converters/ops/idioms.h"
#include "graphport/converters/ops/rules.h"
#include "graphport/converters/ops/rules/formulas.h"

namespace graphport::ops {
namespace {

using enum ElementType;

// For floats that are whole already.
Value Saturated(Op& op, Value value, ElementType element) {
  const int bits = BitWidth(element);
  Require(IsInteger(element) && bits <= 32, "it cannot quantise to ", NameOf(element));
  // float32 cannot hold the largest int32.
  if (bits == 32) value = Cast(op, value, kFloat64);
  const double least = IsSignedInteger(element) ? -std::ldexp(1, bits - 1) : 0;
  const Values inputs = {value, op.Scalar(least, value.element()),
                         op.Scalar(least + std::ldexp(1, bits) - 1, value.element())};
  return Cast(op, op.Onnx("Clip", inputs), element);
}

// ONNX adds the zero point after rounding, and GE before: they differ at ties.
Value RoundThenShift(Op& op, Value value, Value zero_point, ElementType element) {
  return Saturated(op, Plus(op, op.Onnx("Round", {Widened(op, value)}), zero_point), element);
}

bool IsSingle(Value value) { return ElementCount(*value.type()) == 1; }

// A scale or an offset for the whole tensor, or for each place along the axis.
Value PerAxis(Op& op, Value value, Value x, int64_t axis) {
  if (!value) return value;
  if (IsSingle(value)) return AsScalar(op, value);
  return value.rank() == 1 ? AlignedAt(op, value, x, axis) : value;
}

// The scale or the zero point of QuantizeLinear or DequantizeLinear.
Value LinearParameter(Op& op, Value value, ElementType element) {
  const int64_t axis = op.Int("axis");
  const int64_t block = op.Int("block_size");
  Require(block >= 0, "its block_size is negative");
  if (!value) return value;
  value = Cast(op, value, element);
  if (block == 0 || IsSingle(value)) return PerAxis(op, value, op.In(0), axis);
  return Repeated(op, value, axis, op.Int64(block), op.In(0));
}

bool IsZero(Value value) {
  const std::optional<Ints> values = value ? value.KnownInts() : Ints();
  return values && AllEqual(*values, 0);
}

void QuantizeToGe(Op& op) {
  const Value x = op.In(0);
  const Value scale = op.In(1);
  const Value zero_point = op.Optional(2);
  const ElementType element = op.OutType()->element;
  const bool saturates = op.Bool("saturate");
  op.Ignore({"output_dtype"});
  ElementType precision = op.Int("precision") != 0 ? op.Element("precision") : scale.element();
  if (!IsFloat(precision) || BitWidth(precision) < 16) precision = kFloat32;
  const bool is_plain = x.element() == precision && scale.element() == precision &&
                        op.Int("block_size") == 0 && x.has_rank() && x.rank() > 0;
  if (is_plain && (element == kInt8 || element == kUint8) && IsZero(zero_point)) {
    const int64_t axis = op.Int("axis");
    return op.ReturnGe("Quantize", {x, Flat(op, scale)},
                       {{"dtype", element == kInt8 ? "torch.qint8" : "torch.quint8"},
                        {"axis", x.Axis(IsSingle(scale) ? -1 : axis)}});
  }
  const Value steps = Over(op, Cast(op, x, precision), LinearParameter(op, scale, precision));
  const Value shift = LinearParameter(op, zero_point, kFloat32);
  if (IsInteger(element)) return op.Return(RoundThenShift(op, steps, shift, element));
  op.Return(op.Onnx("Cast", {Plus(op, steps, shift)}, {{"to", element}, {"saturate", saturates}}));
}

void DequantizeToGe(Op& op) {
  const Value x = op.In(0);
  const Value scale = op.In(1);
  const Value zero_point = op.Optional(2);
  const ElementType element = op.OutType()->element;
  op.Ignore({"output_dtype", "axis", "block_size"});
  if (x.element() == kInt8 && element == kFloat32 && IsSingle(scale)) {
    const std::optional<Numbers> factor = scale.KnownNumbers();
    const std::optional<Ints> zero = zero_point ? zero_point.KnownInts() : Ints{0};
    if (factor && zero && zero->size() == 1) {
      return op.ReturnGe("AscendAntiQuant", {x},
                         {{"scale", (*factor)[0]}, {"offset", -(*zero)[0]}, {"dtype", element}});
    }
  }
  const Value steps = Minus(op, Cast(op, x, kFloat32), LinearParameter(op, zero_point, kFloat32));
  op.Return(Cast(op, Times(op, steps, LinearParameter(op, scale, kFloat32)), element));
}

// ONNX's own body divides by zero when the input is all zeros.
void DynamicQuantizeToGe(Op& op) {
  constexpr double kSteps = 255;
  const Value x = op.In(0);
  const Value low = WithNumber(op, "Min", op.Onnx("ReduceMin", {x}, {{"keepdims", 0}}), 0);
  const Value high = WithNumber(op, "Max", op.Onnx("ReduceMax", {x}, {{"keepdims", 0}}), 0);
  const Value scale = ZeroReplaced(op, WithNumber(op, "Div", Minus(op, high, low), kSteps), 1);
  const Value zero_point = RoundThenShift(op, Over(op, op.Onnx("Neg", {low}), scale), {}, kUint8);
  op.Return({RoundThenShift(op, Over(op, x, scale), zero_point, kUint8), scale, zero_point});
}

// The end of QLinearMatMul and QLinearConv. The scales of the operands broadcast against the sums.
void Requantise(Op& op, Value sums, Value x_scale, Value weight_scale) {
  const Value factor = Over(op, Times(op, Widened(op, x_scale), weight_scale), op.In(6));
  op.Return(RoundThenShift(op, Times(op, Cast(op, sums, kFloat32), factor), op.In(7),
                           op.In(7).element()));
}

void QLinearMatMulToGe(Op& op) {
  const Value sums = op.Onnx("MatMulInteger", {op.In(0), op.In(3), op.In(2), op.In(5)});
  Require(IsSingle(op.In(1)) || op.In(3).rank() > 1, "a scale for each row needs a matrix");
  Requantise(op, sums, PerAxis(op, op.In(1), sums, -2), PerAxis(op, op.In(4), sums, -1));
}

void QLinearConvToGe(Op& op) {
  Attrs attributes;
  for (const std::string_view name :
       {"auto_pad", "dilations", "group", "kernel_shape", "pads", "strides"}) {
    if (op.Has(name)) attributes.emplace_back(name, op.Read(name).value);
  }
  const Value sums = op.Onnx("ConvInteger", {op.In(0), op.In(3), op.In(2), op.In(5)}, attributes);
  Requantise(op, Plus(op, sums, AlignedAt(op, op.Optional(8), sums, 1)), op.In(1),
             PerAxis(op, op.In(4), sums, 1));
}

Value Rounded(Op& op, Value value, std::string_view mode) {
  const std::string lower = absl::AsciiStrToLower(mode);
  if (lower == "round" || lower == "rint") return op.Onnx("Round", {value});
  if (lower == "floor") return op.Onnx("Floor", {value});
  if (lower == "ceil") return op.Onnx("Ceil", {value});
  Require(lower == "trunc", "the round_mode ", mode, " is not supported");
  return Times(op, op.Onnx("Floor", {op.Onnx("Abs", {value})}), op.Onnx("Sign", {value}));
}

// The first version has it as an attribute, and the second as an input.
Value AscendParameter(Op& op, std::string_view name) {
  if (op.type().ends_with("V2")) return op.Optional(name);
  const float number = op.Float(name);
  return name == "offset" && number == 0 ? Value() : op.Scalar(number, kFloat32);
}

Value AscendScaled(Op& op, Value value, Value scale) {
  Require(static_cast<bool>(scale), "its input scale is missing");
  value = Times(op, value, scale);
  return op.Bool("sqrt_mode") ? Times(op, value, scale) : value;
}

void AscendQuantToOnnx(Op& op) {
  const Value x = Widened(op, op.In("x"));
  const int64_t axis = op.type() == "AscendQuantV2" ? op.Int("axis") : -1;
  const Value scaled = AscendScaled(op, x, PerAxis(op, AscendParameter(op, "scale"), x, axis));
  const Value shifted = Plus(op, scaled, PerAxis(op, AscendParameter(op, "offset"), x, axis));
  const ElementType element = op.Element("dst_type");
  Require(BitWidth(element) <= 16, "results packed in ", NameOf(element), " are not supported");
  op.Return(Saturated(op, Rounded(op, shifted, op.String("round_mode")), element));
}

void AscendAntiQuantToOnnx(Op& op) {
  const Value x = op.In("x");
  Require(BitWidth(x.element()) <= 16, "inputs packed in ", NameOf(x.element()),
          " are not supported");
  const Value shifted = Plus(op, Cast(op, x, kFloat32), AscendParameter(op, "offset"));
  op.Return(Cast(op, AscendScaled(op, shifted, AscendParameter(op, "scale")),
                 op.Element(op.type() == "AscendAntiQuant" ? "dtype" : "dst_type")));
}

void QuantizeToOnnx(Op& op) {
  constexpr auto kTypes = std::to_array<std::pair<std::string_view, ElementType>>(
      {{"torch.qint8", kInt8}, {"torch.quint8", kUint8}, {"torch.qint32", kInt32}});
  const auto* const type =
      std::ranges::find(kTypes, op.String("dtype"), &decltype(kTypes)::value_type::first);
  Require(type != kTypes.end(), "the dtype ", op.String("dtype"), " is not supported");
  const Value x = Widened(op, op.In("x"));
  const int64_t axis = op.Int("axis");
  const Value steps = Over(op, x, PerAxis(op, op.In("scales"), x, axis));
  const Value shifted = Plus(op, steps, PerAxis(op, op.Optional("zero_points"), x, axis));
  op.Return(Saturated(op, op.Onnx("Round", {shifted}), type->second));
}

void DynamicQuantToOnnx(Op& op) {
  const ElementType element = op.Element("dst_type");
  Require(element == kInt8 || element == kInt4, "it cannot quantise to ", NameOf(element));
  const Value x = Times(op, Widened(op, op.In("x")), op.Optional("smooth_scales"));
  const Value largest = Reduced(op, "ReduceMax", op.Onnx("Abs", {x}), {-1});
  const Value scale = WithNumber(op, "Div", largest, (1 << (BitWidth(element) - 1)) - 1);
  op.Return({RoundThenShift(op, Over(op, x, ZeroReplaced(op, scale, 1)), {}, element),
             Squeeze(op, scale, {-1})});
}

// One field of each word of a packed scale.
Value Unpacked(Op& op, Value packed, absl::FunctionRef<double(uint64_t)> field) {
  const Tensor* const tensor = packed.constant();
  Require(tensor != nullptr, "its packed scale must be a constant that the file holds");
  // Through int64, so that a word with its top bit set can be read.
  const Tensor words = {op.WithElement(tensor->type, kInt64), tensor->payload};
  const std::optional<std::vector<int64_t>> values = ReadInts(words);
  if (!values) Refuse("its packed scale cannot be read");
  Numbers numbers;
  for (const int64_t word : *values) numbers.push_back(field(static_cast<uint64_t>(word)));
  return op.Constant(numbers, kFloat32, {std::ssize(numbers)});
}

double LowFloat(uint64_t word) { return std::bit_cast<float>(static_cast<uint32_t>(word)); }

// int32 sums times a scale for each channel, which is the last axis unless they are images.
Value ScaledSums(Op& op) {
  const Value x = op.In(0);
  Value scale = op.In(1);
  if (!IsFloat(scale.element())) {
    Require(BitWidth(scale.element()) == 64, "its scale cannot be ", NameOf(scale.element()));
    scale = Unpacked(op, scale, [](uint64_t word) {
      Require(word >> 32 == 0, "its packed scale has a shift or an offset, of unverified effect");
      return LowFloat(word);
    });
  }
  const bool is_image = x.layout() != "ND" && x.layout().size() == x.rank();
  const int64_t axis = is_image ? ChannelAxis(x.layout()) : -1;
  const Value y = Times(op, Cast(op, x, kFloat32), PerAxis(op, Flat(op, scale), x, axis));
  return op.Bool("relu_flag") ? op.Onnx("Relu", {y}) : y;
}

void AscendDequantToOnnx(Op& op) {
  op.Return(CastAsDescribed(op, 0, ScaledSums(op), op.Element("dtype")));
}

void AscendRequantToOnnx(Op& op) { op.Return(RoundThenShift(op, ScaledSums(op), {}, kInt8)); }

void QuantMatMulToOnnx(Op& op) {
  const ElementType element = op.Element("dtype");
  Require(IsFloat(element) || element == kInt8, "it cannot give ", NameOf(element));
  Require(op.In("x1").element() == kInt8, "only int8 operands are supported");
  Value scale = op.In("scale");
  Value offset = op.Optional("offset");
  if (!IsFloat(scale.element())) {
    Require(BitWidth(scale.element()) == 64, "its scale cannot be ", NameOf(scale.element()));
    const Value packed_offset = Unpacked(op, scale, [](uint64_t word) {
      // Bits 37 to 45, with their sign.
      return static_cast<double>(static_cast<int64_t>(word << 18) >> 55);
    });
    offset = Plus(op, packed_offset, offset);
    scale = Unpacked(op, scale, [](uint64_t word) { return LowFloat(word & 0xFFFFE000); });
  }
  const Value bias = op.Optional("bias");
  const bool is_late = bias && IsFloat(bias.element());
  const Value sums =
      op.Ge("BatchMatMulV2", {op.In("x1"), op.In("x2"), is_late ? Value() : bias},
            {{"adj_x1", op.Bool("transpose_x1")}, {"adj_x2", op.Bool("transpose_x2")}});
  Value y = Times(op, Cast(op, sums, kFloat32), scale);
  y = Times(op, y, PerAxis(op, op.Optional("pertoken_scale"), y, -2));
  y = Plus(op, Plus(op, y, offset), is_late ? bias : Value());
  op.Return(element == kInt8 ? RoundThenShift(op, y, {}, kInt8) : Cast(op, y, element));
}

// Each int32 of a matrix holds eight int4 along the last axis, the lowest bits first.
Value UnpackedInt4(Op& op, Value packed) {
  Ints places;
  for (int shift = 0; shift < 32; shift += 4) places.push_back(int64_t{1} << shift);
  const auto with = [&](std::string_view type, Value value, int64_t number) {
    return op.Onnx(type, {value, op.Int64(number)});
  };
  const Value words = with("Add", Cast(op, Unsqueeze(op, packed, {2}), kInt64), int64_t{1} << 32);
  const Value biased = with("Mod", with("Add", Over(op, words, op.Int64s(places)), 8), 16);
  return Reshape(op, with("Sub", biased, 8), {0, -1});
}

void WeightQuantMatMulToOnnx(Op& op) {
  const Value x = op.In("x");
  Value weight = op.In("weight");
  Require(weight.rank() == 2 && IsSignedInteger(weight.element()),
          "its weight must be a matrix of integers");
  Require(IsFloat(op.In("antiquant_scale").element()), "a packed antiquant_scale is not supported");
  Require(op.Int("dtype") == -1 || op.Element("dtype") == x.element(),
          "its dtype must be that of x");
  op.Ignore({"inner_precise"});
  if (weight.element() == kInt32) weight = UnpackedInt4(op, weight);
  weight = Cast(op, weight, kFloat32);
  const bool is_transposed = op.Bool("transpose_weight");
  const int64_t group = op.Int("antiquant_group_size");
  Require(group >= 0, "its antiquant_group_size is negative");
  // The parameters are laid out like the weight.
  const auto spread = [&](Value value) {
    if (!value || group == 0) return PerAxis(op, Flat(op, value), weight, is_transposed ? 0 : 1);
    Require(value.rank() == 2, "its parameters for groups must be matrices");
    return Repeated(op, value, is_transposed ? 1 : 0, op.Int64(group), weight);
  };
  weight = Times(op, Plus(op, weight, spread(op.Optional("antiquant_offset"))),
                 spread(op.In("antiquant_scale")));
  const Value y = op.Ge("BatchMatMulV2", {Widened(op, x), weight, op.Optional("bias")},
                        {{"adj_x1", op.Bool("transpose_x")}, {"adj_x2", is_transposed}});
  op.Return(Cast(op, y, x.element()));
}

}  // namespace

void AddQuantisationRules(Rules& rules) {
  using enum Evidence;
  rules.FromOnnx("QuantizeLinear", "Quantize, or arithmetic", QuantizeToGe, kInferred);
  rules.FromOnnx("DequantizeLinear", "AscendAntiQuant, or arithmetic", DequantizeToGe, kInferred);
  rules.FromOnnx("DynamicQuantizeLinear", "ReduceMin, ReduceMax and arithmetic",
                 DynamicQuantizeToGe, kInferred);
  rules.FromOnnx("QLinearMatMul", "BatchMatMulV2 and arithmetic", QLinearMatMulToGe, kInferred);
  rules.FromOnnx("QLinearConv", "a convolution and arithmetic", QLinearConvToGe, kInferred);
  for (const std::string_view type : {"AscendQuant", "AscendQuantV2"})
    rules.FromGe(type, "Mul, Add, Round, Clip, Cast", AscendQuantToOnnx);
  for (const std::string_view type : {"AscendAntiQuant", "AscendAntiQuantV2"})
    rules.FromGe(type, "Cast, Add, Mul", AscendAntiQuantToOnnx);
  rules.FromGe("Quantize", "Div, Add, Round, Clip, Cast", QuantizeToOnnx);
  rules.FromGe("DynamicQuant", "ReduceMax and arithmetic", DynamicQuantToOnnx);
  rules.FromGe("AscendDequant", "Cast, Mul", AscendDequantToOnnx);
  rules.FromGe("AscendRequant", "Mul, Round, Clip, Cast", AscendRequantToOnnx, kInferred);
  rules.FromGe("QuantBatchMatmulV3", "MatMulInteger and arithmetic", QuantMatMulToOnnx);
  rules.FromGe("WeightQuantBatchMatmulV2", "MatMul and arithmetic", WeightQuantMatMulToOnnx,
               kInferred);
}

}  // namespace graphport::ops
