#include "graphport/tools/inspect/diff/digests.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <array>
#include <bit>

#include "absl/functional/overload.h"
#include "graphport/converters/ge/fields.h"
#include "graphport/ir/boundary.h"

namespace graphport::diffing {
namespace {

Digest FieldsDigest(const std::vector<FieldText>& fields) {
  Digest digest = 0;
  for (const FieldText& field : fields) digest = Hash(field.text, Hash(field.name, digest));
  return digest;
}

template <typename Number>
Digest NumbersDigest(absl::Span<const Number> list) {
  return Hash({reinterpret_cast<const char*>(list.data()), list.size() * sizeof(Number)});
}

template <typename List, typename ItemDigest>
Digest ListDigest(const List& list, ItemDigest of_item) {
  Digest digest = list.size();
  for (const auto& item : list) digest = Mix(digest, of_item(item));
  return digest;
}

Digest StringsDigest(StringSpan strings) {
  return ListDigest(strings, [](std::string_view text) { return Hash(text); });
}

}  // namespace

Digest Hash(std::string_view bytes, Digest seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

Digest Mix(Digest first, Digest second) {
  const std::array both = {first, second};
  return XXH3_64bits(both.data(), sizeof both);
}

Digest PayloadDigest(const Tensor& tensor) {
  const Payload& payload = tensor.payload;
  if (payload.absent()) return 0;
  // Malformed strings are only in `bytes`.
  if (!payload.strings.empty()) return StringsDigest(payload.strings);
  Arena scratch;
  return Hash(DenseBytes(tensor, scratch));
}

Digest Digester::Of(const Type* type) {
  if (type == nullptr) return 0;
  if (const auto found = known_.find(type); found != known_.end()) return found->second;
  Digest digest = Mix(static_cast<Digest>(type->kind), static_cast<Digest>(type->element));
  if (type->shape) {
    digest = Mix(digest, ListDigest(*type->shape, [](const Dim& dim) {
                   return dim.name.empty() ? static_cast<Digest>(dim.size) : Hash(dim.name);
                 }));
  }
  Digest attributes = 0;
  for (const Attribute* attribute : type->attributes) attributes += Of(*attribute);
  digest = Mix(Hash(type->layout, digest), Of(type->contained));
  digest = Mix(Mix(digest, attributes), FieldsDigest(Fields(*type)));
  return known_[type] = digest;
}

Digest Digester::Of(const Tensor* tensor) {
  return Mix(Mix(Of(tensor->type), PayloadDigest(*tensor)),
             FieldsDigest(Fields(tensor->rest, Message::kTensor)));
}

Digest Digester::Of(const Attribute& attribute) {
  if (const auto found = known_.find(&attribute); found != known_.end()) return found->second;
  const Digest digest = Counts(attribute)
                            ? Hash(attribute.name, Mix(attribute.value.index(), OfValue(attribute)))
                            : 0;
  return known_[&attribute] = digest;
}

Digest Digester::OfValue(const Attribute& attribute) {
  const auto digest = absl::Overload{
      [&](OpaqueValue) { return Hash(OpaqueText(attribute)); },
      [](int64_t number) { return static_cast<Digest>(number); },
      [](float number) { return Digest{std::bit_cast<uint32_t>(number)}; },
      [](bool flag) { return static_cast<Digest>(flag); },
      [](ElementType element) { return static_cast<Digest>(element); },
      [](std::string_view text) { return Hash(text); },
      [](Blob blob) { return Hash(blob.bytes); },
      [](AttributeReference reference) { return Hash(reference.name); },
      [](SubgraphRange range) { return Mix(range.count, static_cast<Digest>(range.is_list)); },
      [&](const Type* type) { return Of(type); },
      [&](const Tensor* tensor) { return Of(tensor); },
      [&](const SparseTensor* sparse) {
        return Mix(Mix(Of(sparse->values), Of(sparse->indices)), NumbersDigest(sparse->dims));
      },
      [](StringSpan strings) { return StringsDigest(strings); },
      [](IntRows rows) { return ListDigest(rows, NumbersDigest<int64_t>); },
      [&](TensorSpan list) { return ListDigest(list, [&](const Tensor* one) { return Of(one); }); },
      []<typename Number>(absl::Span<const Number> list) { return NumbersDigest(list); }};
  return std::visit(digest, attribute.value);
}

Digest Digester::Of(const Node& node) {
  // Sums, because the order of attributes does not count and a slot without a type adds nothing.
  Digest parts = 0;
  for (const Attribute* attribute : node.attributes) {
    if (!IsRedundant(node, *attribute)) parts += Of(*attribute);
  }
  for (size_t i = 0; i < node.operand_count(); ++i) {
    if (const Type* const type = OperandType(node, i)) parts += Mix(i, Of(type));
  }
  const Digest outputs =
      ListDigest(node.outputs, [&](const Output& output) { return Of(output.type); });
  const Digest fields = FieldsDigest(Fields({node.rest, node.family()}, Message::kNode));
  return Mix(Mix(Hash(node.type, Hash(node.dialect)), parts), Mix(outputs, fields));
}

const Type* Digester::OperandType(const Node& node, size_t slot) const {
  if (slot >= node.operand_count()) return nullptr;
  const Input& input = node.inputs[slot];
  const bool is_left_out =
      !input.source && input.type != nullptr && input.type->element == ElementType::kUndefined;
  return is_left_out && !options_.all ? nullptr : input.type;
}

bool Digester::Counts(const Attribute& attribute) const {
  if (options_.as_level_2 && !IsShownAtLevel2(attribute)) return false;
  return options_.all || !IsBookkeeping(attribute.name);
}

bool Digester::IsRedundant(const Node& node, const Attribute& attribute) const {
  if (options_.all || node.role != Role::kConstant || node.family() != Family::kGe) return false;
  const Tensor* const tensor = ConstantOf(node);
  if (tensor == nullptr) return false;
  if (!tensor->payload.absent()) return LocatesWeights(node, attribute.name);
  // A dump without weights either drops the tensor or empties it.
  const Type* const output = node.outputs.empty() ? nullptr : node.outputs[0].type;
  return attribute.name == kValue && output != nullptr &&
         output->element == tensor->type->element && output->shape == tensor->type->shape;
}

std::vector<FieldText> Digester::Fields(FormatBytes message, Message kind) const {
  if (message.bytes.empty()) return {};
  return FieldTexts(message.bytes, FilterFor(message.family, kind, options_.all));
}

std::vector<FieldText> Digester::Fields(const Type& type) const {
  if (type.spelling.bytes.empty()) return {};
  FieldFilter filter = FilterFor(type.spelling.family, Message::kType, options_.all);
  // A newer format's element type is undefined to the IR, and so is an opaque type's name.
  const bool is_unknown =
      type.spelled_exactly && type.element == ElementType::kUndefined && type.contained == nullptr;
  if (type.spelling.family == Family::kOnnx && !is_unknown) return {};
  if (type.spelling.family == Family::kGe && is_unknown)
    filter.skipped &= ~filter.type->Find(ge_io::DescField::kDtype)->bit;
  return FieldTexts(type.spelling.bytes, filter);
}

std::string Digester::OpaqueText(const Attribute& attribute) const {
  const auto [bytes, family] = attribute.spelling;
  const FieldFilter filter = FilterFor(family, Message::kAttribute, options_.all);
  if (family == Family::kOnnx) return MessageText(bytes, filter);
  std::string value;
  for (const wire::Field& field : wire::Fields(bytes)) {
    if (field.number == ge_io::EntryField::kValue) value += field.bytes;
  }
  return MessageText(value, filter);
}

}  // namespace graphport::diffing
