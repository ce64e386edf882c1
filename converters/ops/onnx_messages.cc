#include "graphport/converters/ops/onnx_messages.h"

#include "absl/container/inlined_vector.h"
#include "graphport/converters/onnx/encoder.h"
#include "graphport/converters/onnx/fields.h"
#include "graphport/converters/ops/refusal.h"

namespace graphport::ops {
namespace {

template <typename Encode>
void Reparse(google::protobuf::MessageLite& message, Encode encode) {
  wire::Writer writer;
  Buffer scratch;
  encode(writer);
  Require(message.ParseFromString(writer.Flatten(scratch)), "a type or attribute nests too deeply");
}

const Type* TensorTypeFrom(const onnx::TypeProto::Tensor& message, Pool& pool) {
  const ElementType element = onnx_io::ElementTypeOf(message.elem_type());
  if (element == ElementType::kUndefined) return nullptr;
  if (!message.has_shape()) return pool.TensorType(element, std::nullopt);
  absl::InlinedVector<Dim, 8> dims;
  for (const onnx::TensorShapeProto::Dimension& dim : message.shape().dim()) {
    const bool is_known = dim.has_dim_value() && dim.dim_value() >= 0;
    dims.push_back(is_known ? Dim{dim.dim_value()} : Dim{.name = dim.dim_param()});
  }
  return pool.TensorType(element, Shape(dims));
}

}  // namespace

bool IsShort(const Type& type) {
  constexpr int64_t kLongest = 1024;
  return ElementCount(type).value_or(INT64_MAX) <= kLongest;
}

void ToMessage(const Type& type, onnx::TypeProto& message) {
  Reparse(message, [&](wire::Writer& out) { onnx_io::EncodeType(type, out); });
}

void ToMessage(const Tensor& tensor, onnx::TensorProto& message) {
  Reparse(message, [&](wire::Writer& out) { onnx_io::EncodeTensor(tensor, "", nullptr, out); });
}

void ToMessage(const Attribute& attribute, onnx::AttributeProto& message) {
  Attribute plain{attribute.name, attribute.value};
  Tensor hollow;
  if (const auto tensor = attribute.As<const Tensor*>(); tensor && !IsShort(*(*tensor)->type)) {
    hollow = {(*tensor)->type, Payload::Dense("")};
    plain.value = &hollow;
  }
  Reparse(message,
          [&](wire::Writer& out) { onnx_io::EncodeAttribute(plain, nullptr, out, [](size_t) {}); });
}

const Type* FromMessage(const onnx::TypeProto& message, Pool& pool) {
  if (message.has_tensor_type()) return TensorTypeFrom(message.tensor_type(), pool);
  if (message.has_sequence_type()) {
    return pool.Intern({.kind = TypeKind::kSequence,
                        .contained = FromMessage(message.sequence_type().elem_type(), pool)});
  }
  if (message.has_optional_type()) {
    return pool.Intern({.kind = TypeKind::kOptional,
                        .contained = FromMessage(message.optional_type().elem_type(), pool)});
  }
  return nullptr;
}

}  // namespace graphport::ops
