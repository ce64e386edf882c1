#include "graphport/converters/ge/decoder.h"

#include <algorithm>

#include "graphport/converters/ge/data_types.h"
#include "graphport/converters/ge/fields.h"
#include "graphport/converters/ge/string_tensor.h"
#include "graphport/converters/mapping/lists.h"
#include "graphport/converters/mapping/rest.h"

namespace graphport::ge_io {
namespace {

using wire::Field;
using wire::Fields;

ElementType ElementOf(const DataType* type) {
  return type != nullptr ? type->element : ElementType::kUndefined;
}

// An attribute from before `dtype` could hold these types, which still overrides it.
ElementType LegacyElement(int64_t code) {
  if (code == 13) return ElementType::kDual;
  const bool is_known = (code >= 14 && code <= 22) || code == 33;
  return ElementOf(is_known ? FindByRuntimeNumber(code) : nullptr);
}

void AppendOnlyInts(std::string_view message, SmallList<int64_t>& list) {
  for (const Field& field : Fields(message)) {
    if (field.number == kOnlyField) AppendInts(field, list);
  }
}

// The field that a ListValue's `val_type` stands for; 0 for the kinds that the IR leaves opaque.
uint32_t ListFieldOf(int64_t val_type) {
  switch (val_type) {
    case ListType::kString:
      return ListField::kS;
    case ListType::kInt:
      return ListField::kI;
    case ListType::kFloat:
      return ListField::kF;
    case ListType::kBool:
      return ListField::kB;
    case ListType::kTensor:
      return ListField::kT;
    case ListType::kDataType:
      return ListField::kDt;
    default:
      return 0;
  }
}

}  // namespace

const Type* Decoder::NewType(std::string_view message) {
  Type type{.spelling = {message, Family::kGe}, .spelled_exactly = true};
  SmallList<int64_t> sizes;
  SmallList<const Attribute*> attributes;
  for (const Field& field : Fields(message)) {
    if (field.number == DescField::kDtype)
      type.element = ElementOf(FindByProtoNumber(field.AsInt()));
    if (field.number == DescField::kShape) AppendOnlyInts(field.bytes, sizes);
    if (field.number == DescField::kLayout) type.layout = field.bytes;
    if (field.number == DescField::kAttr) attributes.push_back(DecodeAttribute(field.bytes));
  }
  type.attributes = pool_.NewAttributes(attributes);
  if (const auto code = type.attributes.Get<int64_t>("__tensor_desc_data_type__")) {
    type.element = LegacyElement(*code);
  }
  if (sizes.size() != 1 || sizes[0] != kUnknownRank) {
    const StringSpan names = type.attributes.Get<StringSpan>(kDimNames).value_or(StringSpan());
    const absl::Span<Dim> dims = pool_.NewArray<Dim>(sizes.size());
    for (size_t i = 0; i < dims.size(); ++i) {
      dims[i].size = std::max(sizes[i], Dim::kUnknown);
      if (!dims[i].known() && names.size() == dims.size()) dims[i].name = names[i];
    }
    type.shape = dims;
  }
  return pool_.New(type);
}

const Attribute* Decoder::NewAttribute(std::string_view entry) {
  Attribute attribute;
  std::string_view value;
  for (const Field& field : Fields(entry)) {
    if (field.number == EntryField::kKey) attribute.name = field.bytes;
    if (field.number == EntryField::kValue) value = MergeMessages(value, field.bytes, pool_);
  }
  attribute.value = DecodeValue(value);
  if (!HasOwnObjects(attribute)) attribute.spelling = {entry, Family::kGe};
  return pool_.New(attribute);
}

AttributeValue Decoder::DecodeValue(std::string_view message) {
  Field member;
  for (const Field& field : Fields(message)) {
    const bool merges = field.number == member.number &&
                        (field.number == AttrField::kList || field.number >= AttrField::kTd) &&
                        field.number <= AttrField::kListListInt;
    const std::string_view earlier = merges ? member.bytes : "";
    member = field;
    member.bytes = MergeMessages(earlier, field.bytes, pool_);
  }
  switch (member.number) {
    case AttrField::kS:
      return member.bytes;
    case AttrField::kI:
      return member.AsInt();
    case AttrField::kF:
      return member.AsFloat();
    case AttrField::kB:
      return member.varint != 0;
    case AttrField::kBt:
      return Blob{member.bytes};
    case AttrField::kTd:
      return DecodeType(member.bytes);
    case AttrField::kList:
      return DecodeList(member.bytes);
    case AttrField::kListListInt:
      return DecodeRows(member.bytes);
    case AttrField::kT:
      if (const Tensor* tensor = DecodeTensor(member.bytes)) return tensor;
      return OpaqueValue();
    case AttrField::kDt:
      if (const DataType* type = FindByRuntimeNumber(member.AsInt())) return type->element;
      return OpaqueValue();
    default:
      return OpaqueValue();
  }
}

AttributeValue Decoder::DecodeList(std::string_view message) {
  uint32_t declared = 0;
  uint32_t used = 0;
  SmallList<std::string_view> strings;
  SmallList<int64_t> ints;
  SmallList<float> floats;
  for (const Field& field : Fields(message)) {
    if (field.number == ListField::kValType) {
      declared = ListFieldOf(field.AsInt());
      continue;
    }
    if (used != 0 && used != field.number) return OpaqueValue();
    used = field.number;
    if (used == ListField::kS || used == ListField::kT) strings.push_back(field.bytes);
    if (used == ListField::kF) AppendFloats(field, floats);
    if (used == ListField::kI || used == ListField::kB || used == ListField::kDt) {
      AppendInts(field, ints);
    }
  }
  if (used != 0 && declared != 0 && used != declared) return OpaqueValue();
  const auto convert = [&]<typename T>(const auto& items, T /*sample*/, auto to_item) {
    const absl::Span<T> list = pool_.NewArray<T>(items.size());
    std::ranges::transform(items, list.begin(), to_item);
    return absl::Span<const T>(list);
  };
  switch (used != 0 ? used : declared) {
    case ListField::kS:
      return StringSpan(pool_.CopyArray(StringSpan(strings)));
    case ListField::kI:
      return IntSpan(pool_.CopyArray(IntSpan(ints)));
    case ListField::kF:
      return FloatSpan(pool_.CopyArray(FloatSpan(floats)));
    case ListField::kB:
      return convert(ints, false, [](int64_t flag) { return flag != 0; });
    case ListField::kDt:
      if (!std::ranges::all_of(ints, FindByRuntimeNumber)) return OpaqueValue();
      return convert(ints, ElementType(),
                     [](int64_t n) { return FindByRuntimeNumber(n)->element; });
    case ListField::kT: {
      const TensorSpan tensors = convert(strings, static_cast<const Tensor*>(nullptr),
                                         [&](std::string_view item) { return DecodeTensor(item); });
      const bool is_regular = declared != 0 && std::ranges::count(tensors, nullptr) == 0;
      return is_regular ? AttributeValue(tensors) : OpaqueValue();
    }
    default:
      return OpaqueValue();
  }
}

IntRows Decoder::DecodeRows(std::string_view message) {
  SmallList<IntSpan> rows;
  for (const Field& field : Fields(message)) {
    if (field.number != kOnlyField) continue;
    SmallList<int64_t> row;
    AppendOnlyInts(field.bytes, row);
    rows.push_back(pool_.CopyArray(IntSpan(row)));
  }
  return pool_.CopyArray(IntRows(rows));
}

// Null for a tensor without a descriptor, whose bytes mean nothing.
const Tensor* Decoder::DecodeTensor(std::string_view message) {
  std::optional<std::string_view> descriptor;
  std::string_view data;
  RestCollector rest;
  for (const Field& field : Fields(message)) {
    if (field.number == TensorField::kDesc) {
      descriptor = MergeMessages(descriptor.value_or(""), field.bytes, pool_);
    } else if (field.number == TensorField::kData) {
      data = field.bytes;
    } else {
      rest.Add(field);
    }
  }
  if (!descriptor) return nullptr;
  const Type* const type = DecodeType(*descriptor);
  return pool_.New(Tensor{.type = type,
                          .payload = DecodePayload(*type, data),
                          .rest = {rest.Finish(pool_), Family::kGe}});
}

Payload Decoder::DecodePayload(const Type& type, std::string_view data) {
  const std::optional<int64_t> count = ElementCount(type);
  if (data.empty() && count != 0) return {};
  if (type.element != ElementType::kString) return Payload::Dense(data);
  // Malformed strings are kept as none at all, which the verifier reports.
  return {.form = Payload::Form::kStrings,
          .bytes = data,
          .strings = DecodeStrings(data, count.value_or(-1), pool_).value_or(StringSpan())};
}

}  // namespace graphport::ge_io
