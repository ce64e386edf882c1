#include "graphport/converters/ge_view/node_writer.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "absl/functional/overload.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "graphport/converters/ge/data_types.h"
#include "graphport/converters/ge/encoder.h"
#include "graphport/converters/ge/external_constants.h"
#include "graphport/converters/ge/string_tensor.h"
#include "graphport/converters/ge_view/json_descriptor.h"
#include "graphport/converters/mapping/lists.h"
#include "graphport/converters/ops/view_losses.h"
#include "graphport/converters/text/printer.h"

namespace graphport::ge_view {
namespace {

using onnx_io::AttributeField;
using onnx_io::NodeField;
using wire::Writer;

// GE holds these outside a node's attributes, and adds them only when it writes a ModelDef.
constexpr auto kUnshown =
    std::to_array<std::string_view>({ge_io::kConsumerRanks, "_opt_input", "_output_name_key",
                                     "_output_name_value", "_ir_attr_names", "_ir_inputs_key",
                                     "_ir_inputs_value", "_ir_outputs_key", "_ir_outputs_value"});

bool IsShown(const Attribute& attribute) {
  // Whoever reads the view marks the losses of level 1 again.
  if (attribute.name == ops::kViewLevelLabel) return attribute.As<int64_t>() != 1;
  return !attribute.name.starts_with('_') || std::ranges::count(kUnshown, attribute.name) == 0;
}

std::string_view NameOfDataType(ElementType element) {
  const ge_io::DataType* const type = ge_io::FindDataType(element);
  return type != nullptr ? type->name : "DT_UNDEFINED";
}

SmallList<int64_t> SizesOf(const Type& type) {
  if (!type.shape) return {ge_io::kUnknownRank};
  SmallList<int64_t> sizes;
  for (const Dim& dim : *type.shape) sizes.push_back(dim.size);
  return sizes;
}

// Returns the kind that it wrote, or 0 if ONNX has none for the value. Zero is left out.
int WriteValue(const AttributeValue& value, Writer& out) {
  const auto number = [&](int64_t item) {
    if (item != 0) out.Int(AttributeField::kI, item);
    return Kind::kInt;
  };
  const auto numbers = [&](const auto& items) {
    for (const int64_t item : items) out.Int(AttributeField::kInts, item);
    return Kind::kInts;
  };
  return std::visit<int>(absl::Overload{[&](int64_t item) { return number(item); },
                                        [&](bool item) { return number(item ? 1 : 0); },
                                        [&](IntSpan items) { return numbers(items); },
                                        [&](BoolSpan items) { return numbers(items); },
                                        [&](float item) {
                                          if (std::bit_cast<uint32_t>(item) != 0)
                                            out.Float(AttributeField::kF, item);
                                          return Kind::kFloat;
                                        },
                                        [&](FloatSpan items) {
                                          for (const float item : items)
                                            out.Float(AttributeField::kFloats, item);
                                          return Kind::kFloats;
                                        },
                                        [&](std::string_view item) {
                                          if (!item.empty()) out.Bytes(AttributeField::kS, item);
                                          return Kind::kString;
                                        },
                                        [&](StringSpan items) {
                                          for (const std::string_view item : items)
                                            out.Bytes(AttributeField::kStrings, item);
                                          return Kind::kStrings;
                                        },
                                        [](const auto& /*dropped*/) { return 0; }},
                         value);
}

// Unlike a field, an attribute is not shown if it is an empty list.
bool IsEmptyList(const AttributeValue& value) {
  return std::visit(
      absl::Overload{[]<typename T>(absl::Span<const T> items) { return items.empty(); },
                     [](const auto&) { return false; }},
      value);
}

void WriteEdges(const Graph& graph, NodeId id, Writer& out) {
  const auto reference = [&](uint32_t number, NodeId node, int64_t output) {
    out.Bytes(number, absl::StrCat(graph.node(node).name, ":", output));
  };
  const Node& node = graph.node(id);
  for (const Input& input : node.inputs) {
    if (input.source) {
      reference(NodeField::kInput, input.source.node, input.source.index);
    } else {
      out.Bytes(NodeField::kInput, "");
    }
  }
  for (const NodeId from : graph.control_inputs(id)) reference(NodeField::kInput, from, -1);
  for (uint32_t i = 0; i < node.outputs.size(); ++i) {
    if (node.outputs[i].used()) reference(NodeField::kOutput, id, i);
  }
  if (!graph.control_outputs(id).empty()) reference(NodeField::kOutput, id, -1);
}

}  // namespace

void NodeWriter::Add(Entries& entries, std::string name, const AttributeValue& value) {
  if (const auto* const rows = std::get_if<IntRows>(&value)) {
    for (size_t row = 0; row < rows->size(); ++row) {
      if ((*rows)[row].empty()) continue;
      Add(entries, name, (*rows)[row]);
      entries.back().tail = absl::StrCat("_", row);
    }
  } else if (const auto* const held = std::get_if<const Tensor*>(&value)) {
    const Tensor& tensor = **held;
    const Type& type = DescriptorOf(tensor.type);
    Add(entries, name + "_desc_dtype",
        type.element == ElementType::kBfloat16 ? "DT_BF16" : NameOfDataType(type.element));
    if (const SmallList<int64_t> sizes = SizesOf(type); !sizes.empty())
      Add(entries, name + "_desc_shape", IntSpan(sizes));
    Add(entries, name + "_desc_layout", type.layout);
    Add(entries, name + "_desc_device_type",
        wire::FindField(type.spelling.bytes, ge_io::DescField::kDeviceType).bytes);
    Add(entries, name + "_data", std::string_view());
    entries.back().bytes = tensor.payload.bytes.empty()
                               ? ge_io::EncodeStrings(tensor.payload.strings, pool_)
                               : DenseBytes(tensor, pool_);
  } else {
    scratch_.Clear();
    const int kind = WriteValue(value, scratch_);
    if (kind == 0) return;
    scratch_.Int(AttributeField::kType, kind);
    Buffer unused;
    entries.push_back({std::move(name), "", std::string(scratch_.Flatten(unused))});
  }
}

void NodeWriter::AddFields(Entries& entries, absl::Span<const ShownField> fields,
                           std::string_view message) {
  for (const ShownField& shown : fields) {
    SmallList<int64_t> numbers;
    SmallList<std::string_view> strings;
    const bool is_text = shown.kind == Kind::kString || shown.kind == Kind::kStrings;
    for (const wire::Field& field : wire::Fields(message)) {
      if (field.number == shown.number && is_text) strings.push_back(field.bytes);
      if (field.number == shown.number && !is_text) AppendInts(field, numbers);
    }
    AttributeValue value = is_text ? AttributeValue(StringSpan(strings)) : IntSpan(numbers);
    if (shown.kind == Kind::kInt) value = numbers.empty() ? 0 : numbers.back();
    if (shown.kind == Kind::kString) value = strings.empty() ? "" : strings.back();
    Add(entries, std::string(shown.name), value);
  }
}

absl::Status NodeWriter::AddGroups(Entries& entries, std::string_view message, uint32_t number) {
  const std::string_view groups = wire::FindField(message, number).bytes;
  if (groups.empty()) return absl::OkStatus();
  ABSL_ASSIGN_OR_RETURN(const std::string text, text::PrintMessage(groups, kGroupsMessage));
  Add(entries, std::string(kGroups), std::string_view(text));
  return absl::OkStatus();
}

absl::Status NodeWriter::AddProperties(Entries& entries, const Type& type) {
  const auto text = [&](std::string_view name, std::string_view otherwise) {
    return type.attributes.Get<std::string_view>(name).value_or(otherwise);
  };
  Add(entries, "dtype", NameOfDataType(type.element));
  Add(entries, "shape", IntSpan(SizesOf(type)));
  Add(entries, "layout", type.layout.empty() ? ge_io::kNoTensorLayout : type.layout);
  Add(entries, "origin_dtype", text("origin_data_type", "DT_UNDEFINED"));
  Add(entries, "origin_shape", type.attributes.Get<IntSpan>("origin_shape").value_or(IntSpan()));
  Add(entries, "origin_layout", text("origin_format", "ND"));
  AddFields(entries, kDescriptorFields, type.spelling.bytes);
  return AddGroups(entries, type.spelling.bytes, kDescriptorGroupsField);
}

// A type as it would be after a trip through a GE file, with all its fields and attributes.
const Type& NodeWriter::DescriptorOf(const Type* type) {
  static constexpr Type kNoTensor{.shape = Shape(), .layout = ge_io::kNoTensorLayout};
  if (type != nullptr && type->spelled_exactly && type->spelling.family == Family::kGe)
    return *type;
  scratch_.Clear();
  ge_io::EncodeType(type != nullptr ? type : &kNoTensor, scratch_, pool_);
  return *decoder_.DecodeType(pool_.Copy(scratch_.ToString()));
}

absl::StatusOr<std::string> NodeWriter::JsonOf(const Type& descriptor) {
  Entries properties;
  ABSL_RETURN_IF_ERROR(AddProperties(properties, descriptor));
  std::vector<ShownAttribute> members;
  members.reserve(properties.size() + descriptor.attributes.size());
  for (const Entry& property : properties)
    members.emplace_back(DecodeAttribute(property.value)).name = property.name;
  for (const wire::Field& field : wire::Fields(descriptor.spelling.bytes)) {
    if (field.number != ge_io::DescField::kAttr) continue;
    members.push_back({wire::FindField(field.bytes, ge_io::EntryField::kKey).bytes,
                       ShownAttribute::kEncoded, 0,
                       wire::FindField(field.bytes, ge_io::EntryField::kValue).bytes});
  }
  return PrintJsonDescriptor(members);
}

absl::Status NodeWriter::PlaceSide(size_t side, absl::Span<const Type* const> types, Entries& own) {
  const std::string_view prefix = kSidePrefixes[side];
  Add(own, absl::StrCat(prefix, "nums"), std::ssize(types));
  for (size_t slot = 0; slot < types.size(); ++slot) {
    if (types.size() >= kFewestJsonSlots) {
      ABSL_ASSIGN_OR_RETURN(const std::string json, JsonOf(DescriptorOf(types[slot])));
      Add(own, absl::StrCat(prefix, slot), std::string_view(json));
      continue;
    }
    const auto [known, is_new] = descriptors_.try_emplace(types[slot]);
    Entries& entries = known->second;
    if (is_new) {
      const Type& descriptor = DescriptorOf(types[slot]);
      if (const absl::Status added = AddProperties(entries, descriptor); !added.ok()) {
        descriptors_.erase(known);
        return added;
      }
      for (const Attribute* attribute : descriptor.attributes) {
        if (!IsEmptyList(attribute->value))
          Add(entries, absl::StrCat("attr_", attribute->name), attribute->value);
      }
      // GE gives every descriptor this string, which also shows that the view is of level 1.
      if (!descriptor.attributes.Has("origin_format"))
        Add(entries, "attr_origin_format", std::string_view("ND"));
    }
    const std::string suffix = absl::StrCat(":", slot);
    for (const Entry& entry : entries) Place(entry, prefix, suffix);
  }
  return absl::OkStatus();
}

void NodeWriter::Place(const Entry& entry, std::string_view prefix, std::string_view slot) {
  const size_t begin = names_.size();
  absl::StrAppend(&names_, prefix, entry.name, slot, entry.tail);
  placed_.push_back({begin, names_.size() - begin, &entry});
}

void NodeWriter::WritePlaced(Writer& out) {
  const auto name_of = [&](const Placed& placed) {
    return std::string_view(names_).substr(placed.name_begin, placed.name_size);
  };
  std::ranges::stable_sort(placed_, {}, name_of);
  for (const Placed& placed : placed_) {
    out.Message(NodeField::kAttribute, [&] {
      out.Bytes(AttributeField::kName, name_of(placed));
      if (!placed.entry->bytes.empty()) out.BorrowedBytes(AttributeField::kS, placed.entry->bytes);
      out.Raw(placed.entry->value);
    });
  }
}

absl::Status NodeWriter::Write(const Graph& graph, NodeId id, Writer& out) {
  const Node& node = graph.node(id);
  WriteEdges(graph, id, out);
  out.Bytes(NodeField::kName, node.name);
  out.Bytes(NodeField::kOpType, absl::StrCat(kTypePrefix, node.type));

  constexpr size_t kMostRemembered = 4096;
  if (descriptors_.size() > kMostRemembered) descriptors_.clear();
  names_.clear();
  placed_.clear();
  Entries own;
  static_assert(kOpFields.front().number == ge_io::OpField::kId);
  Add(own, "id", node.number);
  AddFields(own, absl::MakeConstSpan(kOpFields).subspan(1), node.rest);
  ABSL_RETURN_IF_ERROR(AddGroups(own, node.rest, kOpGroupsField));
  SmallList<const Type*> types;
  for (const Input& input : node.inputs) types.push_back(graph.TypeOf(input));
  ABSL_RETURN_IF_ERROR(PlaceSide(0, types, own));
  types.clear();
  for (const Output& output : node.outputs) types.push_back(output.type);
  ABSL_RETURN_IF_ERROR(PlaceSide(1, types, own));
  for (const Attribute* attribute : ge_io::AttributesForFile(node, files_, pool_)) {
    if (IsShown(*attribute) && !IsEmptyList(attribute->value))
      Add(own, std::string(attribute->name), attribute->value);
  }
  for (const Entry& entry : own) Place(entry);
  WritePlaced(out);
  return absl::OkStatus();
}

}  // namespace graphport::ge_view
