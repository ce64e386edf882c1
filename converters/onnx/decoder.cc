#include "graphport/converters/onnx/decoder.h"

#include <algorithm>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "graphport/converters/mapping/lists.h"
#include "graphport/converters/mapping/rest.h"
#include "graphport/converters/onnx/fields.h"
#include "graphport/ir/finding.h"

namespace graphport::onnx_io {
namespace {

using wire::Field;
using wire::Fields;

std::string_view Concatenate(const SmallList<std::string_view>& parts, Arena& arena) {
  if (parts.size() == 1) return parts[0];
  size_t size = 0;
  for (const std::string_view part : parts) size += part.size();
  char* const joined = arena.NewArray<char>(size).data();
  char* out = joined;
  for (const std::string_view part : parts) out = std::ranges::copy(part, out).out;
  return {joined, size};
}

// The content of every occurrence of a field.
SmallList<std::string_view> Collect(std::string_view message, uint32_t number) {
  SmallList<std::string_view> parts;
  for (const Field& field : Fields(message)) {
    if (field.number == number) parts.push_back(field.bytes);
  }
  return parts;
}

std::optional<TypeKind> KindOfField(uint32_t number) {
  switch (number) {
    case TypeField::kTensor:
      return TypeKind::kTensor;
    case TypeField::kSequence:
      return TypeKind::kSequence;
    case TypeField::kMap:
      return TypeKind::kMap;
    case TypeField::kOpaque:
      return TypeKind::kOpaque;
    case TypeField::kSparseTensor:
      return TypeKind::kSparseTensor;
    case TypeField::kOptional:
      return TypeKind::kOptional;
    default:
      return std::nullopt;
  }
}

// The field that holds the value. The declared type decides; the oldest files declare none.
uint32_t ValueFieldOf(std::string_view attribute) {
  uint32_t present = 0;
  int64_t kind = 0;
  for (const Field& field : Fields(attribute)) {
    if (field.number == AttributeField::kRefAttrName && !field.bytes.empty()) return field.number;
    if (field.number == AttributeField::kType) kind = field.AsInt();
    if (field.number >= AttributeField::kF && field.number <= AttributeField::kGraphs)
      present = field.number;
  }
  if (kind == 0) return present;
  if (kind == AttributeKind::kSparseTensor) return AttributeField::kSparseTensor;
  const bool is_plain =
      (kind > 0 && kind <= AttributeKind::kGraphs) || kind == AttributeKind::kTypeProto;
  return is_plain ? kind + 1 : 0;
}

}  // namespace

Shape Decoder::DecodeShape(std::string_view message) {
  SmallList<Dim> dims;
  for (const std::string_view dimension : Collect(message, TypeDetailField::kDim)) {
    Dim& dim = dims.emplace_back();
    for (const Field& field : Fields(dimension)) {
      if (field.number == TypeDetailField::kDimValue)
        dim = {std::max(field.AsInt(), Dim::kUnknown)};
      if (field.number == TypeDetailField::kDimParam) dim = {.name = field.bytes};
    }
  }
  return pool_.CopyArray(Shape(dims));
}

const Type* Decoder::NewType(std::string_view message) {
  Type type{
      .kind = TypeKind::kOpaque, .spelling = {message, Family::kOnnx}, .spelled_exactly = true};
  uint32_t member = 0;
  for (const Field& field : Fields(message)) {
    if (KindOfField(field.number)) member = field.number;
  }
  type.kind = KindOfField(member).value_or(TypeKind::kOpaque);
  const std::string_view detail = Concatenate(Collect(message, member), pool_);
  const auto part = [&](uint32_t number) -> std::optional<std::string_view> {
    const SmallList<std::string_view> parts = Collect(detail, number);
    return parts.empty() ? std::nullopt : std::optional(Concatenate(parts, pool_));
  };
  const bool is_tensor = type.is_tensor() || type.kind == TypeKind::kSparseTensor;
  if (is_tensor || type.kind == TypeKind::kMap) {
    type.element = ElementTypeOf(wire::FindField(detail, TypeDetailField::kElement).AsInt());
  }
  if (is_tensor) {
    if (const auto shape = part(TypeDetailField::kShape)) type.shape = DecodeShape(*shape);
  } else if (type.kind != TypeKind::kOpaque) {
    const auto contained =
        part(type.kind == TypeKind::kMap ? TypeDetailField::kMapValue : TypeDetailField::kElement);
    if (contained) type.contained = DecodeType(*contained);
  }
  return pool_.New(type);
}

const Tensor* Decoder::DecodeTensor(std::string_view message) {
  SmallList<int64_t> sizes;
  ElementType element = ElementType::kUndefined;
  std::optional<std::string_view> raw;
  bool is_external = false;
  Tensor tensor;
  for (const Field& field : Fields(message)) {
    if (field.number == TensorField::kDims) AppendInts(field, sizes);
    if (field.number == TensorField::kDataType) element = ElementTypeOf(field.AsInt());
    if (field.number == TensorField::kName) tensor.name = field.bytes;
    if (field.number == TensorField::kRawData) raw = field.bytes;
    if (field.number == TensorField::kDataLocation)
      is_external = field.AsInt() == kExternalLocation;
  }
  tensor.type = pool_.TensorType(element, sizes);
  if (element == ElementType::kString) raw.reset();
  tensor.in_typed_field = !raw && !is_external;
  const uint32_t data_field =
      tensor.in_typed_field ? TypedFieldOf(element) : uint32_t{TensorField::kRawData};
  SmallList<std::string_view> parts;
  RestCollector rest;
  for (const Field& field : Fields(message)) {
    const uint32_t number = field.number;
    if (number == data_field) parts.push_back(field.bytes);
    const bool is_modelled =
        number == data_field || number == TensorField::kDims ||
        (number == TensorField::kDataType && element != ElementType::kUndefined) ||
        (number == TensorField::kName && !tensor.name.empty()) ||
        (is_external &&
         (number == TensorField::kExternalData || number == TensorField::kDataLocation));
    if (!is_modelled) rest.Add(field);
  }
  tensor.rest = {rest.Finish(pool_), Family::kOnnx};
  if (is_external) {
    tensor.payload = ReadExternal(message, tensor);
  } else if (raw) {
    tensor.payload = Payload::Dense(*raw);
  } else if (data_field == TensorField::kStringData) {
    tensor.payload = {.form = Payload::Form::kStrings,
                      .strings = pool_.CopyArray(StringSpan(parts))};
  } else {
    const bool is_dense = data_field == TensorField::kFloatData ||
                          data_field == TensorField::kDoubleData || data_field == 0;
    tensor.payload = {is_dense ? Payload::Form::kDense : Payload::Form::kVarints,
                      Concatenate(parts, pool_)};
  }
  return pool_.New(tensor);
}

Payload Decoder::ReadExternal(std::string_view message, const Tensor& tensor) {
  WeightReference reference{.length = ByteSize(*tensor.type)};
  absl::StatusOr<Payload> payload = Payload();
  for (const std::string_view entry : Collect(message, TensorField::kExternalData)) {
    const std::string_view key = wire::FindField(entry, EntryField::kKey).bytes;
    const std::string_view value = wire::FindField(entry, EntryField::kValue).bytes;
    if (key == "location") reference.location = value;
    if (key != "offset" && key != "length") continue;
    int64_t number = 0;
    if (!absl::SimpleAtoi(value, &number)) {
      payload = absl::InvalidArgumentError(
          absl::StrCat("its ", key, " ", Quote(value), " is not a number"));
    }
    if (key == "offset") reference.offset = number;
    if (key == "length" && number != 0) reference.length = number;
  }
  if (weights_ == nullptr || reference.location.empty() ||
      tensor.type->element == ElementType::kString) {
    payload =
        absl::InvalidArgumentError("it cannot have external data, or gives no location for it");
  }
  if (payload.ok()) payload = weights_->Read(reference);
  if (payload.ok()) return *payload;
  error_.Update(absl::InvalidArgumentError(
      absl::StrCat("tensor ", Quote(tensor.name), ": ", payload.status().message())));
  return {};
}

const SparseTensor* Decoder::DecodeSparseTensor(std::string_view message) {
  SmallList<int64_t> sizes;
  for (const Field& field : Fields(message)) {
    if (field.number == SparseField::kDims) AppendInts(field, sizes);
  }
  return pool_.New(SparseTensor{
      .values = DecodeTensor(Concatenate(Collect(message, SparseField::kValues), pool_)),
      .indices = DecodeTensor(Concatenate(Collect(message, SparseField::kIndices), pool_)),
      .dims = pool_.CopyArray(IntSpan(sizes))});
}

const Attribute* Decoder::DecodeAttribute(std::string_view message,
                                          std::vector<std::string_view>* graphs) {
  // What holds graphs or tensors is decoded each time, for the sake of its side effects.
  const Attribute* uncached = nullptr;
  const Attribute* const cached = attributes_.Get(message, [&]() -> const Attribute* {
    uncached = NewAttribute(message, graphs);
    return HasOwnObjects(*uncached) || uncached->As<OpaqueValue>() ? nullptr : uncached;
  });
  return cached != nullptr ? cached : uncached;
}

const Attribute* Decoder::NewAttribute(std::string_view message,
                                       std::vector<std::string_view>* graphs) {
  const uint32_t number = ValueFieldOf(message);
  Attribute attribute{.name = wire::FindField(message, AttributeField::kName).bytes,
                      .spelling = {message, Family::kOnnx}};
  const SmallList<std::string_view> parts = Collect(message, number);
  const Field last = wire::FindField(message, number);
  const bool is_present = last.number != 0;
  SmallList<int64_t> ints;
  SmallList<float> floats;
  SmallList<const Tensor*> tensors;
  switch (number) {
    case AttributeField::kF:
      attribute.value = is_present ? last.AsFloat() : 0.0F;
      break;
    case AttributeField::kI:
      attribute.value = last.AsInt();
      break;
    case AttributeField::kS:
      attribute.value = last.bytes;
      break;
    case AttributeField::kRefAttrName:
      attribute.value = AttributeReference{last.bytes};
      break;
    case AttributeField::kStrings:
      attribute.value = StringSpan(pool_.CopyArray(StringSpan(parts)));
      break;
    case AttributeField::kTp:
      attribute.value = DecodeType(Concatenate(parts, pool_));
      break;
    case AttributeField::kFloats:
      for (const std::string_view part : parts) AppendFloats({.bytes = part}, floats);
      attribute.value = FloatSpan(pool_.CopyArray(FloatSpan(floats)));
      break;
    case AttributeField::kInts:
      for (const std::string_view part : parts) AppendInts({.bytes = part}, ints);
      attribute.value = IntSpan(pool_.CopyArray(IntSpan(ints)));
      break;
    case AttributeField::kT:
      if (is_present) attribute.value = DecodeTensor(Concatenate(parts, pool_));
      break;
    case AttributeField::kTensors:
      for (const std::string_view part : parts) tensors.push_back(DecodeTensor(part));
      attribute.value = TensorSpan(pool_.CopyArray(TensorSpan(tensors)));
      break;
    case AttributeField::kSparseTensor:
      if (is_present) attribute.value = DecodeSparseTensor(Concatenate(parts, pool_));
      break;
    case AttributeField::kG:
    case AttributeField::kGraphs: {
      if (graphs == nullptr || !is_present) break;
      const bool is_list = number == AttributeField::kGraphs;
      attribute.value = SubgraphRange{static_cast<uint32_t>(graphs->size()),
                                      static_cast<uint32_t>(is_list ? parts.size() : 1), is_list};
      if (is_list) {
        graphs->insert(graphs->end(), parts.begin(), parts.end());
      } else {
        graphs->push_back(Concatenate(parts, pool_));
      }
      break;
    }
    default:
      break;
  }
  RestCollector rest;
  const bool has_own_objects = HasOwnObjects(attribute);
  for (const Field& field : Fields(message)) {
    if (has_own_objects && field.number == number) continue;
    if (has_own_objects) rest.Add(field);
    CheckOpaqueField(field);
  }
  if (has_own_objects) attribute.spelling.bytes = rest.Finish(pool_);
  return pool_.New(attribute);
}

void Decoder::CheckTrainingInfo(std::string_view message) {
  constexpr uint32_t kLastGraphField = 2;
  for (const Field& field : Fields(message)) {
    if (field.number <= kLastGraphField) CheckOpaqueGraph(field.bytes);
  }
}

void Decoder::CheckOpaqueGraph(std::string_view message) {
  for (const Field& field : Fields(message)) {
    if (field.number == GraphField::kInitializer) CheckOpaqueTensor(field.bytes);
    if (field.number == GraphField::kSparseInitializer) {
      CheckOpaqueField({.number = AttributeField::kSparseTensor, .bytes = field.bytes});
    }
    if (field.number != GraphField::kNode) continue;
    for (const std::string_view attribute : Collect(field.bytes, NodeField::kAttribute)) {
      for (const Field& part : Fields(attribute)) CheckOpaqueField(part);
    }
  }
}

// `field` is one of an AttributeProto.
void Decoder::CheckOpaqueField(const Field& field) {
  const uint32_t number = field.number;
  if (number == AttributeField::kT || number == AttributeField::kTensors)
    CheckOpaqueTensor(field.bytes);
  if (number == AttributeField::kG || number == AttributeField::kGraphs)
    CheckOpaqueGraph(field.bytes);
  if (number != AttributeField::kSparseTensor && number != AttributeField::kSparseTensors) return;
  for (const Field& part : Fields(field.bytes)) {
    if (part.number <= SparseField::kIndices) CheckOpaqueTensor(part.bytes);
  }
}

void Decoder::CheckOpaqueTensor(std::string_view message) {
  if (wire::FindField(message, TensorField::kDataLocation).AsInt() != kExternalLocation) return;
  error_.Update(absl::UnimplementedError(absl::StrCat(
      "tensor ", Quote(wire::FindField(message, TensorField::kName).bytes),
      ": external data is not supported in training graphs, attribute defaults or lists of sparse "
      "tensors")));
}

}  // namespace graphport::onnx_io
