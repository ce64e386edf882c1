#include "graphport/converters/ops/onnx_forms.h"

#include <algorithm>
#include <array>

#include "graphport/converters/ops/attribute_values.h"

namespace graphport::ops {
namespace {

// What the input is, of which the attribute held the elements.
enum class Held : uint8_t { kIntList, kFloatList, kIntListOfOne, kInt, kFloat, kNumberLikeInput };
using enum Held;

struct MovedAttribute {
  std::string_view type;
  int since;  // The opset from which it is an input.
  std::string_view name;
  size_t input;
  Held held;
};

// "Reduce" stands for all the reductions but ReduceSum.
constexpr auto kMovedAttributes = std::to_array<MovedAttribute>({
    {"Clip", 11, "min", 1, kNumberLikeInput},
    {"Clip", 11, "max", 2, kNumberLikeInput},
    {"DFT", 20, "axis", 2, kInt},
    {"Dropout", 12, "ratio", 1, kFloat},
    {"Pad", 11, "pads", 1, kIntList},
    {"Pad", 11, "value", 2, kNumberLikeInput},
    {"Reduce", 18, "axes", 1, kIntList},
    {"ReduceSum", 13, "axes", 1, kIntList},
    {"Reshape", 5, "shape", 1, kIntList},
    {"Slice", 10, "starts", 1, kIntList},
    {"Slice", 10, "ends", 2, kIntList},
    {"Slice", 10, "axes", 3, kIntList},
    {"Split", 13, "split", 1, kIntList},
    {"Squeeze", 13, "axes", 1, kIntList},
    {"TopK", 10, "k", 1, kIntListOfOne},
    {"Unsqueeze", 13, "axes", 1, kIntList},
    {"Upsample", 9, "scales", 1, kFloatList},
});

// Before these opsets the operators mean something else, in ways that their schemas do not show.
constexpr auto kEarliestOpsets = std::to_array<std::pair<std::string_view, int>>({
    {"DFT", 20},
    {"DequantizeLinear", 13},
    {"GridSample", 20},
    {"GroupNormalization", 21},
    {"Max", 8},
    {"Mean", 8},
    {"Min", 8},
    {"OneHot", 11},
    {"QuantizeLinear", 13},
    {"Resize", 13},
    {"RoiAlign", 16},
    {"Sum", 8},
});

constexpr int kNegativeAxesOpset = 11;
constexpr int kSingleAxisSoftmaxOpset = 13;
constexpr int kNumOutputsOpset = 18;
constexpr int kWrapPaddingOpset = 19;

bool Applies(const MovedAttribute& moved, const OnnxSchema& schema) {
  const bool is_other_reduction = schema.type.starts_with("Reduce") && schema.type != "ReduceSum";
  return schema.since < moved.since && moved.type == (is_other_reduction ? "Reduce" : schema.type);
}

Value ToInput(const Attribute& attribute, Held held, Value first_input, Builder& builder) {
  const auto ints = attribute.As<IntSpan>();
  const auto floats = attribute.As<FloatSpan>();
  const auto integer = attribute.As<int64_t>();
  const auto number = attribute.As<float>();
  if (held == kIntList && ints) return builder.Int64s({ints->begin(), ints->end()});
  if (held == kFloatList && floats) {
    return builder.Constant(Numbers(floats->begin(), floats->end()), ElementType::kFloat32,
                            {std::ssize(*floats)});
  }
  if (held == kIntListOfOne && integer) return builder.Int64s({*integer});
  if (held == kInt && integer) return builder.Int64(*integer);
  if (held == kFloat && number) return builder.Scalar(*number, ElementType::kFloat32);
  if (held == kNumberLikeInput && number) return builder.Scalar(*number, first_input.element());
  Refuse("its attribute ", attribute.name, " is of the wrong kind");
}

bool MoveToAttribute(const MovedAttribute& moved, OnnxForm& form, Pool& pool) {
  if (moved.input >= form.inputs.size() || !form.inputs[moved.input]) return true;
  const Value input = std::exchange(form.inputs[moved.input], {});
  const auto set = [&](const AttributeValue& value) {
    form.attributes = pool.With(form.attributes, moved.name, value);
    return true;
  };
  if (moved.held == kIntList || moved.held == kIntListOfOne) {
    const std::optional<Ints> ints = input.KnownInts();
    // An empty list would read as no list at all.
    if (!ints || ints->empty()) return false;
    return moved.held == kIntList ? set(IntSpan(*ints)) : set((*ints)[0]);
  }
  const std::optional<Numbers> numbers = input.KnownNumbers();
  if (!numbers || numbers->size() != 1) return false;
  const auto number = static_cast<float>((*numbers)[0]);
  return number == (*numbers)[0] && set(number);
}

bool MakeAxesPositive(std::string_view type, OnnxForm& form, Pool& pool) {
  for (const Attribute* attribute : form.attributes) {
    if (attribute->name != "axis" && attribute->name != "axes") continue;
    const auto single = attribute->As<int64_t>();
    const IntSpan list = attribute->As<IntSpan>().value_or(IntSpan());
    Ints axes = single ? Ints{*single} : Ints(list.begin(), list.end());
    for (int64_t& axis : axes) {
      if (axis < 0 && !form.inputs[0].has_rank()) return false;
      if (axis < 0) axis += form.inputs[0].rank() + (type == "Unsqueeze" ? std::ssize(axes) : 0);
    }
    form.attributes = pool.With(form.attributes, attribute->name,
                                single ? AttributeValue(axes[0]) : IntSpan(axes));
  }
  return true;
}

// The changes of meaning that concern one operator each.
bool AdaptMeaning(const OnnxSchema& schema, OnnxForm& form, size_t output_count, Pool& pool) {
  const std::string_view type = schema.type;
  const Value x = form.inputs.empty() ? Value() : form.inputs[0];
  if ((type == "Softmax" || type == "LogSoftmax" || type == "Hardmax") &&
      schema.since < kSingleAxisSoftmaxOpset) {
    const int64_t axis = form.attributes.Get<int64_t>("axis").value_or(-1);
    form.attributes = pool.With(form.attributes, "axis", axis);
    return axis == -1 || (x.has_rank() && axis == x.rank() - 1);
  }
  if (type == "Split" && schema.since < kNumOutputsOpset && form.attributes.Has("num_outputs")) {
    form.attributes = pool.Without(form.attributes, "num_outputs");
    const Dim dim = x.has_rank() ? x.dim(form.attributes.Get<int64_t>("axis").value_or(0)) : Dim();
    return dim.known() && dim.size % static_cast<int64_t>(output_count) == 0;
  }
  if (type == "Slice" && schema.max_inputs == 1 && form.inputs.size() == 5) {
    const std::optional<Ints> steps = form.inputs[4].KnownInts();
    form.inputs.pop_back();
    return steps && std::ranges::count(*steps, 1) == steps->size();
  }
  if (type == "Pad" && schema.since < kWrapPaddingOpset)
    return form.attributes.Get<std::string_view>("mode") != "wrap";
  if (type.starts_with("Scatter") && schema.since < kNumOutputsOpset) {
    const auto reduction = form.attributes.Get<std::string_view>("reduction");
    return reduction != "max" && reduction != "min";
  }
  if (type == "Resize" && schema.since < kWrapPaddingOpset) {
    return form.attributes.Get<std::string_view>("coordinate_transformation_mode") !=
           "half_pixel_symmetric";
  }
  return true;
}

// An attribute that the older form lacks must be at the default that its introduction gave it.
bool DropNewerAttributes(const OnnxSchema& latest, const OnnxSchema& schema, OnnxForm& form,
                         Pool& pool) {
  for (const Attribute* attribute : form.attributes) {
    if (std::ranges::count(schema.attribute_names, attribute->name) != 0) continue;
    const Attribute* const fallback = latest.defaults.Find(attribute->name);
    const IntSpan dilations = attribute->As<IntSpan>().value_or(IntSpan());
    const bool is_neutral = attribute->name == "dilations"
                                ? std::ranges::count(dilations, 1) == dilations.size()
                                : fallback != nullptr && SameValue(*fallback, *attribute);
    if (!is_neutral) return false;
    form.attributes = pool.Without(form.attributes, attribute->name);
  }
  return std::ranges::all_of(schema.required_attributes,
                             [&](std::string_view name) { return form.attributes.Has(name); });
}

void DropTrailingGaps(Values& inputs) {
  while (!inputs.empty() && !inputs.back()) inputs.pop_back();
}

}  // namespace

OnnxForm Upgrade(const OnnxSchema& schema, OnnxForm form, Builder& builder) {
  for (const MovedAttribute& moved : kMovedAttributes) {
    if (!Applies(moved, schema)) continue;
    const Attribute* attribute = form.attributes.Find(moved.name);
    if (attribute == nullptr && moved.held == kInt) attribute = schema.defaults.Find(moved.name);
    if (attribute == nullptr) continue;
    form.inputs.resize(std::max(form.inputs.size(), moved.input + 1));
    form.inputs[moved.input] = ToInput(*attribute, moved.held, form.inputs[0], builder);
    form.attributes = builder.pool().Without(form.attributes, moved.name);
  }
  return form;
}

std::optional<OnnxForm> Downgrade(const OnnxSchema& latest, OnnxForm form, const Types& outputs,
                                  int opset, OnnxSchemas& schemas, Pool& pool) {
  const OnnxSchema* const schema = schemas.Find(latest.type, opset);
  const auto earliest =
      std::ranges::find(kEarliestOpsets, latest.type, &std::pair<std::string_view, int>::first);
  if (schema == nullptr || (earliest != kEarliestOpsets.end() && opset < earliest->second))
    return std::nullopt;
  DropTrailingGaps(form.inputs);
  if (!AdaptMeaning(*schema, form, outputs.size(), pool)) return std::nullopt;
  for (const MovedAttribute& moved : kMovedAttributes) {
    if (Applies(moved, *schema) && !MoveToAttribute(moved, form, pool)) return std::nullopt;
  }
  DropTrailingGaps(form.inputs);
  const bool fits =
      (opset >= kNegativeAxesOpset || MakeAxesPositive(schema->type, form, pool)) &&
      DropNewerAttributes(latest, *schema, form, pool) &&
      form.inputs.size() >= schema->min_inputs && form.inputs.size() <= schema->max_inputs &&
      outputs.size() <= schema->max_outputs && !schemas.TypeError(*schema, form.inputs, outputs);
  return fits ? std::optional(std::move(form)) : std::nullopt;
}

}  // namespace graphport::ops
