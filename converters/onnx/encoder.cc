#include "graphport/converters/onnx/encoder.h"

#include <algorithm>
#include <array>

#include "absl/functional/overload.h"
#include "absl/strings/str_cat.h"
#include "graphport/converters/mapping/rest.h"
#include "graphport/converters/onnx/fields.h"

namespace graphport::onnx_io {
namespace {

using wire::Writer;

bool IsOnnxTensor(const Tensor* tensor) {
  return !tensor->payload.absent() && tensor->type->element <= ElementType::kInt2;
}

void WriteElement(ElementType element, Writer& out) {
  if (IsOnnxType(element)) out.Int(TypeDetailField::kElement, static_cast<int>(element));
}

void EncodeTensorType(const Type& type, Writer& out) {
  WriteElement(type.element, out);
  if (!type.shape) return;
  out.Message(TypeDetailField::kShape, [&] {
    for (const Dim& dim : *type.shape) {
      out.Message(TypeDetailField::kDim, [&] {
        if (dim.known()) out.Int(TypeDetailField::kDimValue, dim.size);
        if (!dim.known() && !dim.name.empty()) out.Bytes(TypeDetailField::kDimParam, dim.name);
      });
    }
  });
}

void WritePayload(const Tensor& tensor, uint32_t number, FieldMerger& fields, Writer& out) {
  fields.Replace(number);
  if (number == TensorField::kStringData) {
    for (const std::string_view string : tensor.payload.strings) out.Bytes(number, string);
  } else if (number == TensorField::kRawData || !tensor.payload.bytes.empty()) {
    out.BorrowedBytes(number, tensor.payload.bytes);
  }
}

uint32_t DataFieldOf(const Tensor& tensor) {
  const uint32_t typed = TypedFieldOf(tensor.type->element);
  const bool is_float = typed == TensorField::kFloatData || typed == TensorField::kDoubleData;
  const bool fits_typed = is_float || tensor.payload.bytes.empty();
  const bool is_raw =
      tensor.payload.form == Payload::Form::kDense && !(tensor.in_typed_field && fits_typed);
  return is_raw ? uint32_t{TensorField::kRawData} : typed;
}

}  // namespace

bool IsMetadata(const Attribute& attribute) {
  return attribute.name == kParallelGroup && attribute.As<std::string_view>() &&
         attribute.spelling.For(Family::kOnnx).empty();
}

bool CanEncode(const Attribute& attribute) {
  const bool is_spelled = !attribute.spelling.For(Family::kOnnx).empty();
  const auto can_encode =
      absl::Overload{[&](OpaqueValue) { return is_spelled; },
                     [](Blob) { return false; },
                     [](BoolSpan) { return false; },
                     [](ElementTypeSpan) { return false; },
                     [](IntRows) { return false; },
                     [](ElementType element) { return IsOnnxType(element); },
                     [](const Tensor* tensor) { return IsOnnxTensor(tensor); },
                     [](const SparseTensor* sparse) {
                       return IsOnnxTensor(sparse->values) && IsOnnxTensor(sparse->indices);
                     },
                     [](TensorSpan tensors) { return std::ranges::all_of(tensors, IsOnnxTensor); },
                     [](const auto&) { return true; }};
  return std::visit(can_encode, attribute.value);
}

void EncodeType(const Type& type, Writer& out) {
  if (type.spelled_exactly && type.spelling.family == Family::kOnnx) {
    out.Raw(type.spelling.bytes);
    return;
  }
  const auto write_contained = [&](uint32_t number) {
    if (type.contained != nullptr) out.Message(number, [&] { EncodeType(*type.contained, out); });
  };
  switch (type.kind) {
    case TypeKind::kTensor:
      return out.Message(TypeField::kTensor, [&] { EncodeTensorType(type, out); });
    case TypeKind::kSparseTensor:
      return out.Message(TypeField::kSparseTensor, [&] { EncodeTensorType(type, out); });
    case TypeKind::kSequence:
      return out.Message(TypeField::kSequence, [&] { write_contained(TypeDetailField::kElement); });
    case TypeKind::kOptional:
      return out.Message(TypeField::kOptional, [&] { write_contained(TypeDetailField::kElement); });
    case TypeKind::kOpaque:
      return out.Raw(type.spelling.For(Family::kOnnx));
    case TypeKind::kMap:
      return out.Message(TypeField::kMap, [&] {
        WriteElement(type.element, out);
        write_contained(TypeDetailField::kMapValue);
      });
  }
}

void WriteEntry(uint32_t number, std::string_view key, std::string_view value, Writer& out) {
  out.Message(number, [&] {
    out.Bytes(EntryField::kKey, key);
    out.Bytes(EntryField::kValue, value);
  });
}

void EncodeTensor(const Tensor& tensor, std::string_view name, const WeightFiles* files,
                  Writer& out) {
  FieldMerger fields(out, tensor.rest.For(Family::kOnnx));
  for (const Dim& dim : tensor.type->shape.value_or(Shape())) out.Int(TensorField::kDims, dim.size);
  fields.Int(TensorField::kDataType, static_cast<int>(tensor.type->element));
  const WeightLocation* const location = files != nullptr ? files->Find(&tensor) : nullptr;
  const uint32_t data_field = location == nullptr ? DataFieldOf(tensor) : 0;
  if (data_field != 0 && data_field < TensorField::kName)
    WritePayload(tensor, data_field, fields, out);
  fields.String(TensorField::kName, name);
  if (data_field > TensorField::kName) WritePayload(tensor, data_field, fields, out);
  if (location != nullptr) {
    fields.Replace(TensorField::kExternalData);
    WriteEntry(TensorField::kExternalData, "location", location->path, out);
    WriteEntry(TensorField::kExternalData, "offset", absl::StrCat(location->offset), out);
    WriteEntry(TensorField::kExternalData, "length", absl::StrCat(location->length), out);
    fields.Int(TensorField::kDataLocation, kExternalLocation);
  }
  fields.Finish();
}

void EncodeSparseTensor(const SparseTensor& tensor, std::string_view name, Writer& out) {
  out.Message(SparseField::kValues, [&] { EncodeTensor(*tensor.values, name, nullptr, out); });
  out.Message(SparseField::kIndices,
              [&] { EncodeTensor(*tensor.indices, tensor.indices->name, nullptr, out); });
  for (const int64_t size : tensor.dims) out.Int(SparseField::kDims, size);
}

void EncodeAttribute(const Attribute& attribute, const WeightFiles* files, Writer& out,
                     absl::FunctionRef<void(size_t)> write_graph) {
  const std::string_view spelling = attribute.spelling.For(Family::kOnnx);
  if (!spelling.empty() && !HasOwnObjects(attribute)) {
    out.RawBorrowed(spelling);
    return;
  }
  FieldMerger fields(out, spelling);
  fields.String(AttributeField::kName, attribute.name);
  // Writes each item with `write`, and then the attribute's kind.
  const auto write_all = [&](uint32_t number, int kind, const auto& items, auto write) {
    const bool kind_is_first = number > AttributeField::kType;
    if (kind_is_first && spelling.empty()) fields.Int(AttributeField::kType, kind);
    fields.Before(number);
    for (const auto& item : items) write(number, item);
    if (!kind_is_first && spelling.empty()) fields.Int(AttributeField::kType, kind);
  };
  const auto write_item = absl::Overload{
      [&](uint32_t number, int64_t item) { out.Int(number, item); },
      [&](uint32_t number, float item) { out.Float(number, item); },
      [&](uint32_t number, std::string_view item) { out.Bytes(number, item); },
      [&](uint32_t number, const Type* type) {
        out.Message(number, [&] { EncodeType(*type, out); });
      },
      [&](uint32_t number, const Tensor* tensor) {
        out.Message(number, [&] { EncodeTensor(*tensor, tensor->name, files, out); });
      },
      [&](uint32_t number, const SparseTensor* sparse) {
        out.Message(number, [&] { EncodeSparseTensor(*sparse, sparse->values->name, out); });
      },
      [&](uint32_t number, SubgraphRange range) {
        for (size_t i = 0; i < range.count; ++i)
          out.Message(number, [&] { write_graph(range.first + i); });
      }};
  const auto list = [&](int kind, const auto& items) {
    write_all(kind + 1, kind, items, write_item);
  };
  const auto one = [&](int kind, auto item) { list(kind, std::array{item}); };
  const auto encode = absl::Overload{
      [&](float number) { one(AttributeKind::kFloat, number); },
      [&](int64_t number) { one(AttributeKind::kInt, number); },
      [&](bool flag) { one(AttributeKind::kInt, int64_t{flag}); },
      [&](ElementType element) { one(AttributeKind::kInt, static_cast<int64_t>(element)); },
      [&](std::string_view text) { one(AttributeKind::kString, text); },
      [&](const Tensor* tensor) { one(AttributeKind::kTensor, tensor); },
      [&](const Type* type) { one(AttributeKind::kTypeProto, type); },
      [&](SubgraphRange range) {
        one(range.is_list ? AttributeKind::kGraphs : AttributeKind::kGraph, range);
      },
      [&](FloatSpan floats) { list(AttributeKind::kFloats, floats); },
      [&](IntSpan ints) { list(AttributeKind::kInts, ints); },
      [&](StringSpan strings) { list(AttributeKind::kStrings, strings); },
      [&](TensorSpan tensors) { list(AttributeKind::kTensors, tensors); },
      [&](const SparseTensor* sparse) {
        write_all(AttributeField::kSparseTensor, AttributeKind::kSparseTensor, std::array{sparse},
                  write_item);
      },
      [&](AttributeReference to) { fields.String(AttributeField::kRefAttrName, to.name); },
      [](const auto& /*refused_by_can_encode*/) {}};
  std::visit(encode, attribute.value);
  fields.Finish();
}

}  // namespace graphport::onnx_io
