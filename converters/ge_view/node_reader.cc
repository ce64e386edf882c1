#include "graphport/converters/ge_view/node_reader.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "graphport/converters/ge/data_types.h"
#include "graphport/converters/ge/op_decoder.h"
#include "graphport/converters/ge_view/json_descriptor.h"
#include "graphport/converters/mapping/lists.h"
#include "graphport/converters/text/read_message.h"

namespace graphport::ge_view {
namespace {

using ge_io::DescField;
using ge_io::OpField;
using onnx_io::NodeField;
using wire::Writer;

// How many slots or rows may be missing from a file, so that a wrong number cannot fill the memory.
constexpr size_t kMostUnshown = 4096;

bool IsList(int kind) { return kind >= Kind::kFloats && kind <= Kind::kStrings; }
bool IsPlain(int kind) { return (kind >= Kind::kFloat && kind <= Kind::kString) || IsList(kind); }

bool HasElements(const ShownAttribute& list) {
  return wire::FindField(list.message, list.kind + 1).number != 0;
}

void WriteField(Writer& out, uint32_t number, const ShownAttribute& attribute) {
  if (IsList(attribute.kind)) WriteElements(out, number, attribute);
  if (attribute.kind == Kind::kInt && attribute.number != 0) out.Int(number, attribute.number);
  if (attribute.kind == Kind::kString && !attribute.bytes.empty())
    out.Bytes(number, attribute.bytes);
}

// Puts the attribute in the place of the field that it shows. An attribute of that name comes
// after the field, so only the first is taken.
template <size_t kCount>
bool TakeField(const std::array<ShownField, kCount>& fields, const ShownAttribute& attribute,
               std::array<ShownAttribute, kCount>& places) {
  const size_t index =
      std::ranges::find(fields, attribute.name, &ShownField::name) - fields.begin();
  if (index == kCount || fields[index].kind != attribute.kind || places[index].kind != 0)
    return false;
  places[index] = attribute;
  return true;
}

}  // namespace

void NodeReader::Report(std::string message) { problems_.push_back(std::move(message)); }

void NodeReader::TakeJson(Side& side, uint32_t slot, const ShownAttribute& attribute) {
  const auto members = ParseJsonDescriptor(attribute.bytes, pool_);
  if (!members.ok()) {
    Report(absl::StrCat(Quote(attribute.name), ": ", members.status().message()));
    return;
  }
  for (const ShownAttribute& member : *members)
    side.members.push_back({slot, member.kind == ShownAttribute::kEncoded, std::nullopt, member});
}

// `name` is one of: nums, <slot>, <property>:<slot>, attr_<name>:<slot>, attr_<name>:<slot>_<row>.
bool NodeReader::TakeMember(Side& side, std::string_view name, ShownAttribute attribute) {
  const size_t colon = name.rfind(':');
  if (colon == std::string_view::npos) {
    if (name == "nums" && attribute.kind == Kind::kInt) {
      side.count = attribute.number;
      return true;
    }
    const auto slot = attribute.kind == Kind::kString ? ParseIndex(name) : std::nullopt;
    if (slot) TakeJson(side, *slot, attribute);
    return slot.has_value();
  }
  const std::string_view place = name.substr(colon + 1);
  const size_t cut = place.find('_');
  const auto slot = ParseIndex(place.substr(0, cut));
  if (!slot) return false;
  attribute.name = name.substr(0, colon);
  // A descriptor may also have an int attribute `groups`.
  const bool is_groups = attribute.name == kGroups && attribute.kind == Kind::kString;
  const bool is_attribute = !is_groups && absl::ConsumePrefix(&attribute.name, "attr_");
  std::optional<uint32_t> row;
  if (cut != std::string_view::npos) {
    row = ParseIndex(place.substr(cut + 1));
    if (!row || *row > side.members.size() + kMostUnshown || !is_attribute ||
        attribute.kind != Kind::kInts) {
      return false;
    }
  }
  side.members.push_back({*slot, is_attribute, row, attribute});
  return true;
}

void NodeReader::TakeAttribute(const ShownAttribute& attribute) {
  has_attributes_ = true;
  if (!IsPlain(attribute.kind)) {
    Report("its attribute " + Quote(attribute.name) + " is of no kind that GE's view has");
    return;
  }
  for (size_t i = 0; i < sides_.size(); ++i) {
    std::string_view name = attribute.name;
    if (absl::ConsumePrefix(&name, kSidePrefixes[i]) && TakeMember(sides_[i], name, attribute))
      return;
  }
  if (attribute.name == kGroups && attribute.kind == Kind::kString) {
    groups_ = attribute.bytes;
  } else if (!TakeField(kOpFields, attribute, fields_)) {
    joiner_.Add(attribute);
  }
}

// Their schema changes from one GE to the next, and nothing here depends on them.
void NodeReader::WriteGroups(Writer& out, uint32_t number, std::string_view text) {
  if (text.empty()) return;
  Buffer groups;
  if (text::ReadMessage(text, kGroupsMessage, groups).ok()) {
    out.Bytes(number, groups.view());
  } else {
    has_unread_groups_ = true;
  }
}

void NodeReader::WriteDescriptor(Writer& out, absl::Span<const Member> members) {
  static constexpr auto kOwnProperties =
      std::to_array<ShownField>({{"dtype", 0, Kind::kString},
                                 {"shape", 0, Kind::kInts},
                                 {"layout", 0, Kind::kString},
                                 {"origin_dtype", 0, Kind::kString},
                                 {"origin_shape", 0, Kind::kInts},
                                 {"origin_layout", 0, Kind::kString},
                                 {kGroups, 0, Kind::kString}});
  std::array<ShownAttribute, kOwnProperties.size()> own;
  std::array<ShownAttribute, kDescriptorFields.size()> fields;
  absl::flat_hash_map<std::string_view, uint32_t> last_rows;
  size_t row_count = 0;
  for (const Member& member : members) {
    if (member.row) {
      uint32_t& last = last_rows[member.shown.name];
      row_count += std::max(last, *member.row) - last;
      last = std::max(last, *member.row);
      if (row_count > members.size() + kMostUnshown) {
        Report(absl::StrCat("one of its descriptors lacks more than ", kMostUnshown, " rows"));
        break;
      }
      joiner_.AddRow(member.shown, *member.row);
    } else if (member.is_attribute) {
      joiner_.Add(member.shown);
    } else if (!TakeField(kOwnProperties, member.shown, own) &&
               !TakeField(kDescriptorFields, member.shown, fields)) {
      // A property from a later GE is kept, but its being a string says nothing of the level.
      ShownAttribute unknown = member.shown;
      if (unknown.kind == Kind::kString) unknown.message = {};
      joiner_.Add(unknown);
    }
  }
  const auto& [dtype, shape, layout, origin_dtype, origin_shape, origin_layout, groups] = own;

  const auto is_undefined = [](std::string_view name) {
    return name.empty() || name == "RESERVED" || name.ends_with("UNDEFINED");
  };
  if (const ge_io::DataType* const type = ge_io::FindByName(dtype.bytes)) {
    if (type->proto != 0) out.Int(DescField::kDtype, type->proto);
  } else if (!is_undefined(dtype.bytes)) {
    Report("one of its descriptors has the unknown type " + Quote(dtype.bytes));
  }
  out.Message(DescField::kShape, [&] {
    WriteElements(out, ge_io::kOnlyField, shape);
    if (shape.kind == 0) WritePackedInts(out, ge_io::kOnlyField, IntSpan{ge_io::kUnknownRank});
  });
  WriteField(out, DescField::kLayout, layout);

  // GE keeps the origin in attributes, which not every level and version shows as such.
  if (!is_undefined(origin_dtype.bytes) && joiner_.Find("origin_data_type") == nullptr)
    joiner_.Add({"origin_data_type", Kind::kString, 0, origin_dtype.bytes});
  if (!origin_layout.bytes.empty() && origin_layout.bytes != ge_io::kNoTensorLayout &&
      joiner_.Find("origin_format") == nullptr) {
    joiner_.Add({"origin_format", Kind::kString, 0, origin_layout.bytes});
  }
  const ShownAttribute* const is_set = joiner_.Find("origin_shape_initialized");
  const bool is_scalar =
      is_set != nullptr && (is_set->kind == ShownAttribute::kEncoded
                                ? wire::FindField(is_set->bytes, ge_io::AttrField::kB).varint != 0
                                : is_set->number != 0);
  if (origin_shape.kind != 0 && (is_scalar || HasElements(origin_shape)) &&
      joiner_.Find("origin_shape") == nullptr) {
    joiner_.Add(origin_shape);
  }
  joiner_.Write(out, DescField::kAttr, nullptr);
  WriteGroups(out, kDescriptorGroupsField, groups.bytes);
  out.Int(DescField::kHasOutAttr, 1);
  for (size_t i = 0; i < fields.size(); ++i)
    WriteField(out, kDescriptorFields[i].number, fields[i]);
}

// The oldest views leave out optional inputs that are not connected, even from the count. The list
// of the ports' slots still has them.
void NodeReader::RestoreUnconnectedInputs(absl::Span<const std::string_view> inputs) {
  Side& side = sides_.front();
  const ShownAttribute* const ports = joiner_.Find("_input_name_idx_value");
  if (ports == nullptr || !side.count) return;
  SmallList<int64_t> slots;
  for (const wire::Field& field : wire::Fields(ports->message)) {
    if (field.number == onnx_io::AttributeField::kInts) AppendInts(field, slots);
  }
  std::vector<bool> is_shown(slots.size());
  size_t next = 0;
  for (const std::string_view input : inputs) {
    const ge_io::Reference reference = ge_io::ParseReference(input);
    if (reference.output >= 0 && next < slots.size()) is_shown[next++] = reference.is_connected;
  }
  for (const Member& member : side.members) {
    if (member.slot < slots.size()) is_shown[member.slot] = true;
  }
  for (const int64_t number : slots) {
    if (number < 0 || number >= std::ssize(slots) || is_shown[number]) continue;
    for (const ShownAttribute& property :
         {ShownAttribute{"shape", Kind::kInts},
          ShownAttribute{"layout", Kind::kString, 0, ge_io::kNoTensorLayout},
          ShownAttribute{"origin_layout", Kind::kString, 0, "ND"},
          ShownAttribute{"device_type", Kind::kString, 0, "NPU"}}) {
      side.members.push_back({static_cast<uint32_t>(number), false, std::nullopt, property});
    }
  }
  if (*side.count >= 0) side.count = std::max<int64_t>(*side.count, side.linked);
}

void NodeReader::WriteSide(Writer& out, uint32_t number, Side& side) {
  std::ranges::stable_sort(side.members, {}, &Member::slot);
  size_t count = side.count ? static_cast<size_t>(*side.count) : side.linked;
  if (!side.members.empty()) count = std::max(count, side.members.back().slot + size_t{1});
  if (count > side.members.size() + side.linked + kMostUnshown) {
    Report(absl::StrCat("it cannot have ", static_cast<int64_t>(count),
                        number == OpField::kInputDesc ? " inputs" : " outputs"));
    count = side.linked;
  }
  absl::Span<const Member> left = side.members;
  for (size_t slot = 0; slot < count; ++slot) {
    const size_t size = std::ranges::upper_bound(left, slot, {}, &Member::slot) - left.begin();
    out.Message(number, [&] { WriteDescriptor(out, left.first(size)); });
    left.remove_prefix(size);
  }
  side.members.clear();
  side.count.reset();
  side.linked = 0;
}

void NodeReader::Read(std::string_view node, Writer& out, Findings& findings) {
  auto& [input_side, output_side] = sides_;
  std::string_view name;
  std::string_view type;
  SmallList<std::string_view> inputs;
  size_t output_count = 0;
  fields_ = {};
  groups_ = {};
  for (const wire::Field& field : wire::Fields(node)) {
    if (field.number == NodeField::kAttribute) TakeAttribute(DecodeAttribute(field.bytes));
    if (field.number == NodeField::kName) name = field.bytes;
    if (field.number == NodeField::kOpType) type = field.bytes;
    if (field.number != NodeField::kInput && field.number != NodeField::kOutput) continue;
    const int64_t index = ge_io::ParseReference(field.bytes).output;
    if (field.number == NodeField::kInput) {
      inputs.push_back(field.bytes);
      if (index >= 0) ++input_side.linked;
    } else if (index >= 0 && std::cmp_less(index, ++output_count + kMostUnshown)) {
      output_side.linked = std::max<size_t>(output_side.linked, index + 1);
    }
  }
  if (!absl::ConsumePrefix(&type, kTypePrefix))
    Report("in GE's ONNX-shaped view, an op_type begins with 'ge:'");
  const ShownAttribute* const wrapped =
      type == "FrameworkOp" ? joiner_.Find("original_type") : nullptr;
  const ops::GeSignature* const signature =
      signatures_.Find(wrapped != nullptr ? wrapped->bytes : type);
  // Only the outputs that have a consumer are listed.
  if (signature != nullptr) {
    output_side.linked =
        std::max<size_t>(output_side.linked,
                         std::ranges::count(signature->outputs, ops::GeSignature::Arity::kRequired,
                                            &ops::GeSignature::Port::arity));
  }
  RestoreUnconnectedInputs(inputs);

  out.Bytes(OpField::kName, name);
  out.Bytes(OpField::kType, type);
  for (const std::string_view input : inputs) out.Bytes(OpField::kInput, input);
  joiner_.Write(out, OpField::kAttr, signature);
  WriteGroups(out, kOpGroupsField, groups_);
  out.Int(OpField::kHasOutAttr, 1);
  for (size_t i = 0; i < fields_.size(); ++i) WriteField(out, kOpFields[i].number, fields_[i]);
  WriteSide(out, OpField::kInputDesc, input_side);
  WriteSide(out, OpField::kOutputDesc, output_side);
  for (std::string& problem : std::exchange(problems_, {}))
    findings.push_back({"", std::string(name), std::string(type), std::move(problem)});
}

}  // namespace graphport::ge_view
