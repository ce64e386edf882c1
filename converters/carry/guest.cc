#include "graphport/converters/carry/guest.h"

#include <vector>

#include "absl/crc/crc32c.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "graphport/converters/carry/labels.h"
#include "graphport/converters/ge/data_types.h"
#include "graphport/converters/ge/encoder.h"
#include "graphport/converters/mapping/utf8.h"
#include "graphport/converters/onnx/encoder.h"
#include "graphport/converters/onnx/fields.h"
#include "graphport/converters/wire/binary.h"
#include "graphport/ir/text_form.h"

namespace graphport::carry {
namespace {

constexpr size_t kCacheInputSize = 1 << 20;
constexpr std::string_view kTypeMarker = "T";

}  // namespace

int64_t Fingerprint(const Graph& graph) {
  const std::vector<NodeId> nodes = graph.nodes();
  std::vector<uint32_t> positions(graph.id_limit());
  for (uint32_t i = 0; i < nodes.size(); ++i) positions[IndexOf(nodes[i])] = i;
  absl::crc32c_t crc{0};
  wire::Writer out;
  Buffer scratch;
  for (const NodeId id : nodes) {
    const Node& node = graph.node(id);
    out.Clear();
    out.Bytes(1, node.name);
    for (const Output& output : node.outputs) out.Bytes(2, output.name);
    for (const Input& input : node.inputs) {
      out.Int(3, input.source ? positions[IndexOf(input.source.node)] : int64_t{-1});
      out.Varint(input.source.index);
    }
    for (const NodeId from : graph.control_inputs(id)) out.Int(4, positions[IndexOf(from)]);
    crc = absl::ExtendCrc32c(crc, out.Flatten(scratch));
  }
  return static_cast<uint32_t>(crc);
}

Guest::Guest(Family family, Pool& pool)
    : family_(family),
      pool_(pool),
      ge_decoder_(pool, kCacheInputSize),
      onnx_decoder_(pool, kCacheInputSize) {}

std::string_view Guest::TakeWritten() {
  Buffer scratch;
  const std::string_view bytes = pool_.Copy(writer_.Flatten(scratch));
  writer_.Clear();
  return bytes;
}

absl::Status Guest::Validate(std::string_view bytes, std::string_view onnx_name,
                             std::string_view ge_name) const {
  return wire::Validate(bytes, family_ == Family::kGe ? absl::StrCat("ge.proto.", ge_name)
                                                      : absl::StrCat("onnx.", onnx_name));
}

std::string_view Guest::EncodeType(const Type* type) {
  if (type == nullptr) return "";
  const auto [encoded, is_new] = encoded_types_.try_emplace(type);
  if (!is_new) return encoded->second;
  writer_.Raw(kTypeMarker);
  if (family_ == Family::kGe) {
    ge_io::EncodeType(type, writer_, pool_);
  } else {
    onnx_io::EncodeType(*type, writer_);
  }
  return encoded->second = TakeWritten();
}

absl::StatusOr<const Type*> Guest::DecodeType(std::string_view bytes) {
  if (bytes.empty()) return nullptr;
  bytes.remove_prefix(kTypeMarker.size());
  ABSL_RETURN_IF_ERROR(Validate(bytes, "TypeProto", "TensorDescriptor"));
  return family_ == Family::kGe ? ge_decoder_.DecodeType(bytes) : onnx_decoder_.DecodeType(bytes);
}

// As plain bytes if the host lacks the element type. Null for strings and absent values.
const Tensor* Guest::ShowTensor(const Tensor& tensor) {
  const ElementType element = tensor.type->element;
  if (tensor.payload.absent() || element == ElementType::kString) return nullptr;
  const std::string_view bytes = DenseBytes(tensor, pool_);
  const bool host_has_element = family_ == Family::kGe ? onnx_io::IsOnnxType(element)
                                                       : ge_io::FindDataType(element) != nullptr;
  const bool fits = host_has_element && ByteSize(*tensor.type) == std::ssize(bytes);
  return pool_.NewTensor(fits ? pool_.TensorType(element, tensor.type->shape)
                              : pool_.TensorType(ElementType::kUint8, IntSpan{std::ssize(bytes)}),
                         Payload::Dense(bytes));
}

std::optional<AttributeValue> Guest::Show(const Attribute& attribute) {
  const std::string_view name = attribute.name;
  if (name.empty() || name.starts_with(kPrefix) || !IsUtf8(name)) return std::nullopt;
  if (const auto flag = attribute.As<bool>()) return int64_t{*flag};
  if (const auto tensor = attribute.As<const Tensor*>()) {
    const Tensor* const shown = ShowTensor(**tensor);
    return shown != nullptr ? std::optional<AttributeValue>(shown) : std::nullopt;
  }
  const bool is_simple = attribute.As<int64_t>() || attribute.As<float>() ||
                         attribute.As<std::string_view>() || attribute.As<IntSpan>() ||
                         attribute.As<FloatSpan>() || attribute.As<StringSpan>();
  return is_simple ? std::optional(attribute.value) : std::nullopt;
}

std::string_view Guest::EncodeAttribute(const Attribute& attribute, bool is_shown) {
  if (attribute.spelling.family == family_ && !attribute.spelling.bytes.empty() &&
      !HasOwnObjects(attribute)) {
    return attribute.spelling.bytes;
  }
  // ONNX holds this one as metadata. Leaving out the kind tells it from a real attribute.
  if (family_ == Family::kOnnx && onnx_io::IsMetadata(attribute)) {
    writer_.Bytes(onnx_io::AttributeField::kName, attribute.name);
    writer_.Bytes(onnx_io::AttributeField::kS, std::get<std::string_view>(attribute.value));
    return TakeWritten();
  }
  Attribute hollow = attribute;
  Tensor without_values;
  // Varints stay, because dense bytes do not say how they were written.
  if (const auto tensor = attribute.As<const Tensor*>();
      is_shown && tensor && (*tensor)->payload.form == Payload::Form::kDense) {
    without_values = **tensor;
    without_values.payload.bytes = {};
    hollow.value = &without_values;
  }
  if (family_ == Family::kGe) {
    ge_io::EncodeAttribute(hollow, writer_, pool_);
  } else {
    onnx_io::EncodeAttribute(hollow, nullptr, writer_, [](size_t /*subgraph*/) {});
  }
  return TakeWritten();
}

absl::StatusOr<const Attribute*> Guest::DecodeAttribute(std::string_view bytes,
                                                        size_t& subgraph_count) {
  ABSL_RETURN_IF_ERROR(Validate(bytes, "AttributeProto", "OpDef.AttrEntry"));
  if (family_ == Family::kGe) return ge_decoder_.DecodeAttribute(bytes);
  std::vector<std::string_view> graphs;
  const Attribute* attribute = onnx_decoder_.DecodeAttribute(bytes, &graphs);
  ABSL_RETURN_IF_ERROR(onnx_decoder_.TakeError());
  if (attribute->name == onnx_io::kParallelGroup && attribute->As<std::string_view>() &&
      wire::FindField(bytes, onnx_io::AttributeField::kType).number == 0) {
    return pool_.NewAttribute(attribute->name, attribute->value);
  }
  if (auto range = attribute->As<SubgraphRange>()) {
    range->first = subgraph_count;
    subgraph_count += range->count;
    attribute = pool_.New(Attribute{attribute->name, *range, attribute->spelling});
  }
  return attribute;
}

const Attribute* Guest::Restore(const Attribute* attribute, const Attribute& shown) {
  const auto stored = attribute->As<const Tensor*>();
  const auto values = shown.As<const Tensor*>();
  // Strings are never shown, so this is something else of the same name.
  if (stored && (*stored)->type->element == ElementType::kString) return attribute;
  if (stored && values) {
    const std::string_view bytes = DenseBytes(**values, pool_);
    if ((*stored)->payload.form == Payload::Form::kVarints && DenseBytes(**stored, pool_) == bytes)
      return attribute;
    Tensor tensor = **stored;
    tensor.payload = (*values)->payload.absent() ? Payload() : Payload::Dense(bytes);
    return pool_.New(Attribute{attribute->name, pool_.New(tensor), attribute->spelling});
  }
  // Floats are compared as text, under which a NaN equals itself and -0 differs from 0.
  const std::optional<AttributeValue> former = Show(*attribute);
  const bool has_floats = shown.As<float>() || shown.As<FloatSpan>();
  if (former && (has_floats ? ToText(*former) == ToText(shown.value) : *former == shown.value))
    return attribute;
  const auto number = shown.As<int64_t>();
  return pool_.NewAttribute(attribute->name, attribute->As<bool>() && number
                                                 ? AttributeValue(*number != 0)
                                                 : shown.value);
}

}  // namespace graphport::carry
