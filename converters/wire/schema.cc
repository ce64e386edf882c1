#include "graphport/converters/wire/schema.h"

#include <algorithm>
#include <cstdlib>
#include <map>

#include "google/protobuf/descriptor.h"
#include "google/protobuf/descriptor.pb.h"
#include "onnx/onnx_pb.h"

namespace graphport::wire {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::DescriptorPool;
using google::protobuf::EnumDescriptor;
using google::protobuf::FieldDescriptor;

// The schemas are fixed when graphport is built, so one that the tables cannot hold is our mistake.
void Require(bool condition) {
  if (!condition) std::abort();
}

FieldKind KindOf(const FieldDescriptor& field) {
  switch (field.type()) {
    case FieldDescriptor::TYPE_INT32:
      return FieldKind::kInt32;
    case FieldDescriptor::TYPE_INT64:
      return FieldKind::kInt64;
    case FieldDescriptor::TYPE_UINT32:
      return FieldKind::kUint32;
    case FieldDescriptor::TYPE_UINT64:
      return FieldKind::kUint64;
    case FieldDescriptor::TYPE_BOOL:
      return FieldKind::kBool;
    case FieldDescriptor::TYPE_ENUM:
      return FieldKind::kEnum;
    case FieldDescriptor::TYPE_FLOAT:
      return FieldKind::kFloat;
    case FieldDescriptor::TYPE_DOUBLE:
      return FieldKind::kDouble;
    case FieldDescriptor::TYPE_STRING:
    case FieldDescriptor::TYPE_BYTES:
      return FieldKind::kBytes;
    default:
      Require(field.type() == FieldDescriptor::TYPE_MESSAGE);
      return FieldKind::kMessage;
  }
}

WireType WireTypeOf(FieldKind kind) {
  if (kind == FieldKind::kBytes || kind == FieldKind::kMessage) return WireType::kBytes;
  if (kind == FieldKind::kFloat) return WireType::kFixed32;
  return kind == FieldKind::kDouble ? WireType::kFixed64 : WireType::kVarint;
}

uint64_t BitOf(const FieldDescriptor& field) {
  Require(field.index() < 64);
  return uint64_t{1} << field.index();
}

uint64_t RivalsOf(const FieldDescriptor& field) {
  if (field.is_repeated()) return 0;
  uint64_t rivals = BitOf(field);
  if (const auto* const oneof = field.containing_oneof()) {
    for (int i = 0; i < oneof->field_count(); ++i) rivals |= BitOf(*oneof->field(i));
  }
  return rivals;
}

// Fills the two indexes of a message's fields or an enum's values.
template <typename Item, typename Owner>
void Index(const std::vector<Item>& items, Owner& owner) {
  constexpr size_t kLargestNumber = 1000;
  for (const Item& item : items) {
    const auto number = static_cast<size_t>(item.number);
    Require(number <= kLargestNumber);
    owner.by_number.resize(std::max(owner.by_number.size(), number + 1));
    owner.by_number[number] = &item;
    owner.by_name.Add(item);
  }
}

// The tables of every message that a model can hold. They refer to the descriptors' names.
class Schema {
 public:
  explicit Schema(const Descriptor& model) : model_(AddMessage(model)) {}

  const MessageSchema& model() const { return *model_; }
  const MessageSchema* Find(std::string_view name) const {
    const auto found = messages_.find(name);
    return found == messages_.end() ? nullptr : &found->second;
  }

 private:
  const MessageSchema* AddMessage(const Descriptor& descriptor) {
    const auto [entry, is_new] = messages_.try_emplace(descriptor.full_name());
    MessageSchema& message = entry->second;
    if (!is_new) return &message;
    message.name = descriptor.full_name();
    message.fields.reserve(descriptor.field_count());
    for (int i = 0; i < descriptor.field_count(); ++i) {
      FieldSchema& field = message.fields.emplace_back(MakeField(*descriptor.field(i)));
      if (descriptor.map_key() != nullptr) {
        field.omits_default = false;
        message.always_written |= field.bit;
      }
    }
    std::ranges::sort(message.fields, {}, &FieldSchema::number);
    Index(message.fields, message);
    for (int i = 0; i < descriptor.reserved_name_count(); ++i) {
      message.reserved_names.emplace_back(descriptor.reserved_name(i));
    }
    return &message;
  }

  FieldSchema MakeField(const FieldDescriptor& descriptor) {
    FieldSchema field{
        .name = descriptor.name(),
        .number = static_cast<uint32_t>(descriptor.number()),
        .kind = KindOf(descriptor),
        .wire_type = WireTypeOf(KindOf(descriptor)),
        .repeated = descriptor.is_repeated(),
        .packed = descriptor.is_packed(),
        .omits_default = !descriptor.is_repeated() && !descriptor.has_presence(),
        .requires_utf8 = descriptor.requires_utf8_validation(),
        .bit = BitOf(descriptor),
        .rivals = RivalsOf(descriptor),
    };
    Require(field.name.size() <= field.padded_name.size());
    std::ranges::copy(field.name, field.padded_name.begin());
    if (field.kind == FieldKind::kMessage) field.message = AddMessage(*descriptor.message_type());
    if (field.kind == FieldKind::kEnum) field.enumeration = AddEnum(*descriptor.enum_type());
    return field;
  }

  const EnumSchema* AddEnum(const EnumDescriptor& descriptor) {
    const auto [entry, is_new] = enums_.try_emplace(descriptor.full_name());
    EnumSchema& enumeration = entry->second;
    if (!is_new) return &enumeration;
    enumeration.closed = descriptor.is_closed();
    for (int i = 0; i < descriptor.value_count(); ++i) {
      enumeration.values.push_back({descriptor.value(i)->name(), descriptor.value(i)->number()});
    }
    Index(enumeration.values, enumeration);
    return &enumeration;
  }

  std::map<std::string_view, MessageSchema> messages_;
  std::map<std::string_view, EnumSchema> enums_;
  const MessageSchema* model_;
};

// Builds it in a pool of its own, which cannot clash with another ge.proto in the process.
const Descriptor& BuildGeModelDescriptor() {
  static constexpr unsigned char kDescriptorSet[] = {
#include "ge_descriptor_set.inc"
  };
  google::protobuf::FileDescriptorSet files;
  Require(files.ParseFromArray(kDescriptorSet, sizeof kDescriptorSet));
  static auto* const pool = new DescriptorPool;
  return *pool->BuildFile(files.file(0))->FindMessageTypeByName("ModelDef");
}

const Schema& GeSchema() {
  static const auto* const schema = new Schema(BuildGeModelDescriptor());
  return *schema;
}

const Schema& OnnxSchema() {
  static const auto* const schema = new Schema(*onnx::ModelProto::descriptor());
  return *schema;
}

const MessageSchema& ModelSchema(Root root) {
  return (root == Root::kOnnxModel ? OnnxSchema() : GeSchema()).model();
}

}  // namespace

bool MessageSchema::IsReserved(std::string_view field_name) const {
  return std::ranges::count(reserved_names, field_name) != 0;
}

const MessageSchema& RootSchema(Root root) {
  return root == Root::kGeGraph ? GraphSchema(root) : ModelSchema(root);
}

const MessageSchema& GraphSchema(Root root) {
  return *ModelSchema(root).Find(kGraphField)->message;
}

const MessageSchema* FindMessageSchema(std::string_view name) {
  return (name.starts_with("ge.") ? GeSchema() : OnnxSchema()).Find(name);
}

}  // namespace graphport::wire
