#include "graphport/converters/ge/encoder.h"

#include <algorithm>
#include <vector>

#include "absl/functional/overload.h"
#include "graphport/converters/ge/data_types.h"
#include "graphport/converters/ge/fields.h"
#include "graphport/converters/ge/string_tensor.h"
#include "graphport/converters/mapping/lists.h"
#include "graphport/converters/mapping/rest.h"
#include "graphport/ir/tensor.h"

namespace graphport::ge_io {
namespace {

using wire::Writer;

bool IsGeTensor(const Tensor* tensor) { return FindDataType(tensor->type->element) != nullptr; }

void EncodeTensor(const Tensor& tensor, Writer& out, Arena& arena) {
  out.Message(TensorField::kDesc, [&] { EncodeType(tensor.type, out, arena); });
  const std::string_view data = tensor.payload.bytes.empty()
                                    ? EncodeStrings(tensor.payload.strings, arena)
                                    : DenseBytes(tensor, arena);
  if (!data.empty()) out.BorrowedBytes(TensorField::kData, data);
  out.Raw(tensor.rest.For(Family::kGe));
}

void EncodeValue(const AttributeValue& value, Writer& out, Arena& arena) {
  const auto list = [&](int val_type, auto write_items) {
    out.Message(AttrField::kList, [&] {
      write_items();
      out.Int(ListField::kValType, val_type);
    });
  };
  const auto encode = absl::Overload{
      [&](int64_t number) { out.Int(AttrField::kI, number); },
      [&](float number) { out.Float(AttrField::kF, number); },
      [&](bool flag) { out.Int(AttrField::kB, flag ? 1 : 0); },
      [&](std::string_view text) { out.Bytes(AttrField::kS, text); },
      [&](Blob blob) { out.Bytes(AttrField::kBt, blob.bytes); },
      [&](ElementType element) { out.Int(AttrField::kDt, FindDataType(element)->runtime); },
      [&](const Type* type) { out.Message(AttrField::kTd, [&] { EncodeType(type, out, arena); }); },
      [&](const Tensor* tensor) {
        out.Message(AttrField::kT, [&] { EncodeTensor(*tensor, out, arena); });
      },
      [&](IntSpan ints) {
        list(ListType::kInt, [&] { WritePackedInts(out, ListField::kI, ints); });
      },
      [&](BoolSpan flags) {
        list(ListType::kBool, [&] { WritePackedInts(out, ListField::kB, flags); });
      },
      [&](FloatSpan floats) {
        const std::string_view bytes(reinterpret_cast<const char*>(floats.data()),
                                     floats.size() * sizeof(float));
        list(ListType::kFloat, [&] {
          if (!bytes.empty()) out.Bytes(ListField::kF, bytes);
        });
      },
      [&](StringSpan strings) {
        list(ListType::kString, [&] {
          for (const std::string_view text : strings) out.Bytes(ListField::kS, text);
        });
      },
      [&](ElementTypeSpan elements) {
        SmallList<int64_t> numbers;
        for (const ElementType element : elements)
          numbers.push_back(FindDataType(element)->runtime);
        list(ListType::kDataType, [&] { WritePackedInts(out, ListField::kDt, numbers); });
      },
      [&](TensorSpan tensors) {
        list(ListType::kTensor, [&] {
          for (const Tensor* tensor : tensors) {
            out.Message(ListField::kT, [&] { EncodeTensor(*tensor, out, arena); });
          }
        });
      },
      [&](IntRows rows) {
        out.Message(AttrField::kListListInt, [&] {
          for (const IntSpan row : rows) {
            out.Message(kOnlyField, [&] { WritePackedInts(out, kOnlyField, row); });
          }
        });
      },
      [](const auto& /*refused_by_can_encode*/) {}};
  std::visit(encode, value);
}

void EncodeDimNames(Shape shape, Writer& out, Arena& arena) {
  if (std::ranges::all_of(shape, &std::string_view::empty, &Dim::name)) return;
  SmallList<std::string_view> names;
  for (const Dim& dim : shape) names.push_back(dim.name);
  out.Message(DescField::kAttr,
              [&] { EncodeAttribute({kDimNames, StringSpan(names)}, out, arena); });
}

}  // namespace

bool CanEncode(const Attribute& attribute) {
  if (attribute.spelling.family == Family::kGe) return true;
  const auto can_encode = absl::Overload{
      [](OpaqueValue) { return false; },
      [](AttributeReference) { return false; },
      [](SubgraphRange) { return false; },
      [](const SparseTensor*) { return false; },
      [](ElementType element) { return FindDataType(element) != nullptr; },
      [](ElementTypeSpan elements) { return std::ranges::all_of(elements, FindDataType); },
      [](const Tensor* tensor) { return IsGeTensor(tensor); },
      [](TensorSpan tensors) { return std::ranges::all_of(tensors, IsGeTensor); },
      [](const auto&) { return true; }};
  return std::visit(can_encode, attribute.value);
}

void EncodeAttribute(const Attribute& attribute, Writer& out, Arena& arena) {
  if (const std::string_view spelling = attribute.spelling.For(Family::kGe); !spelling.empty()) {
    out.RawBorrowed(spelling);
    return;
  }
  out.Bytes(EntryField::kKey, attribute.name);
  out.Message(EntryField::kValue, [&] { EncodeValue(attribute.value, out, arena); });
}

void EncodeType(const Type* type, Writer& out, Arena& arena) {
  static constexpr Type kUndefined;
  if (type == nullptr || !type->is_tensor()) type = &kUndefined;
  const bool is_spelled = type->spelling.family == Family::kGe;
  if (is_spelled && type->spelled_exactly) {
    out.Raw(type->spelling.bytes);
    return;
  }
  RestCollector rest;
  for (const wire::Field& field : wire::Fields(type->spelling.For(Family::kGe))) {
    if (field.number < DescField::kDtype || field.number > DescField::kAttr) rest.Add(field);
  }
  FieldMerger fields(out, rest.Finish(arena));
  if (const DataType* dtype = FindDataType(type->element))
    fields.Int(DescField::kDtype, dtype->proto);
  SmallList<int64_t> sizes;
  for (const Dim& dim : type->shape.value_or(Shape())) sizes.push_back(dim.size);
  if (!type->shape) sizes.push_back(kUnknownRank);
  fields.Before(DescField::kShape);
  out.Message(DescField::kShape, [&] { WritePackedInts(out, kOnlyField, sizes); });
  out.Bytes(DescField::kLayout, type->layout.empty() ? "ND" : type->layout);
  EncodeDimNames(type->shape.value_or(Shape()), out, arena);
  for (const Attribute* attribute : type->attributes) {
    if (attribute->name == kDimNames) continue;
    out.Message(DescField::kAttr, [&] { EncodeAttribute(*attribute, out, arena); });
  }
  if (!is_spelled) {
    fields.Int(DescField::kHasOutAttr, 1);
    fields.String(DescField::kDeviceType, "NPU");
  }
  fields.Finish();
}

}  // namespace graphport::ge_io
