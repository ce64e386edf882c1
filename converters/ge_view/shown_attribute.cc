#include "graphport/converters/ge_view/shown_attribute.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <tuple>

#include "graphport/converters/ge/data_types.h"
#include "graphport/converters/ge_view/fields.h"
#include "graphport/converters/mapping/lists.h"

namespace graphport::ge_view {
namespace {

using ge_io::AttrField;
using ge_io::DescField;
using ge_io::ListField;
using ge_io::ListType;
using onnx_io::AttributeField;
using wire::Writer;

// Flags, and lists of them, that GE's compiler sets and no signature declares.
constexpr auto kUndeclaredFlags = std::to_array<std::string_view>({
    "INPUT_IS_VAR",
    "OUTPUT_IS_VAR",
    "OwnerGraphIsUnknown",
    "_AllShape",
    "_aicpu_unknown_shape",
    "_align_64_bytes_flag",
    "_force_unknown_shape",
    "_grappler_relax_allocator_constraints",
    "_inter_core_sync",
    "_is_custom_op",
    "_is_n_batch_split",
    "_is_op_dynamic_impl",
    "_is_reuse_external_weight",
    "_is_unknown_shape",
    "_node_need_compile",
    "_node_support_dynamic_shape",
    "_op_no_tiling",
    "_output_reuse_input",
    "_supported_16in_32out",
    "_switch_true_branch_flag",
    "async_flag",
    "continuous_input",
    "continuous_output",
    "is_constant",
    "is_first_node",
    "is_input_const",
    "is_last_node",
    "is_preprocessed",
    "need_update_dtype_when_op_checksupport",
    "negative_index_support",
    "origin_format_is_set",
    "origin_shape_initialized",
    "reference",
    "support_dynamicshape",
    "truncate",
    "workspace_reuse_flag",
});
static_assert(std::ranges::is_sorted(kUndeclaredFlags));

std::string_view DeclaredKind(const ops::GeSignature* signature, std::string_view name) {
  const auto* const declared = signature != nullptr ? signature->FindAttribute(name) : nullptr;
  return declared != nullptr ? declared->kind : "";
}

bool HoldsFlags(const ShownAttribute& attribute, const ops::GeSignature* signature) {
  const auto is_flag = [](int64_t number) { return number == 0 || number == 1; };
  const std::string_view declared = DeclaredKind(signature, attribute.name);
  if (declared.empty() ? !std::ranges::binary_search(kUndeclaredFlags, attribute.name)
                       : !declared.starts_with("bool")) {
    return false;
  }
  SmallList<int64_t> numbers = {attribute.number};
  for (const wire::Field& field : wire::Fields(attribute.message)) {
    if (field.number == AttributeField::kInts) AppendInts(field, numbers);
  }
  return std::ranges::all_of(numbers, is_flag);
}

}  // namespace

ShownAttribute DecodeAttribute(std::string_view message) {
  ShownAttribute attribute{.message = message};
  int implied_kind = 0;
  for (const wire::Field& field : wire::Fields(message)) {
    if (field.number == AttributeField::kName) {
      attribute.name = field.bytes;
    } else if (field.number == AttributeField::kType) {
      attribute.kind = static_cast<int>(field.AsInt());
    } else if (field.number <= AttributeField::kGraphs) {
      implied_kind = static_cast<int>(field.number) - 1;
      attribute.number = field.number == AttributeField::kI ? field.AsInt() : 0;
      attribute.bytes = field.bytes;
    }
  }
  // A value of another kind than the declared one makes the attribute one of no kind.
  if (implied_kind != 0)
    attribute.kind = attribute.kind == 0 || attribute.kind == implied_kind ? implied_kind : 0;
  return attribute;
}

std::optional<uint32_t> ParseIndex(std::string_view text) {
  uint32_t index = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), index);
  const bool is_plain =
      error == std::errc() && end == text.end() && (text[0] != '0' || text == "0");
  return is_plain ? std::optional(index) : std::nullopt;
}

void WriteElements(Writer& out, uint32_t number, const ShownAttribute& list) {
  std::optional<Writer::Mark> packed;
  for (const wire::Field& field : wire::Fields(list.message)) {
    if (field.number != list.kind + 1U) continue;
    if (list.kind == Kind::kStrings) {
      out.Bytes(number, field.bytes);
      continue;
    }
    if (!packed) packed = out.Begin(number);
    out.Raw(field.bytes);
  }
  if (packed) out.End(*packed);
}

void AttributeJoiner::Add(const ShownAttribute& attribute) {
  struct TensorPart {
    std::string_view suffix;
    int kind;
    Part part;
  };
  static constexpr auto kTensorParts =
      std::to_array<TensorPart>({{"_desc_dtype", Kind::kString, Part::kDtype},
                                 {"_desc_shape", Kind::kInts, Part::kShape},
                                 {"_desc_layout", Kind::kString, Part::kLayout},
                                 {"_desc_device_type", Kind::kString, Part::kDevice},
                                 {"_data", Kind::kString, Part::kData}});
  const std::string_view name = attribute.name;
  Item& item = items_.emplace_back(attribute, name);
  for (const auto& [suffix, kind, part] : kTensorParts) {
    if (attribute.kind != kind || !name.ends_with(suffix)) continue;
    item.owner.remove_suffix(suffix.size());
    item.part = part;
  }
  const size_t cut = attribute.kind == Kind::kInts ? name.rfind('_') : std::string_view::npos;
  if (cut == std::string_view::npos) return;
  if (const auto row = ParseIndex(name.substr(cut + 1)))
    item = {attribute, name.substr(0, cut), Part::kRow, *row};
}

void AttributeJoiner::AddRow(const ShownAttribute& attribute, uint32_t row) {
  items_.push_back({attribute, attribute.name, Part::kKnownRow, row});
}

const ShownAttribute* AttributeJoiner::Find(std::string_view name) const {
  const auto found =
      std::ranges::find(items_, name, [](const Item& item) { return item.attribute.name; });
  return found != items_.end() ? &found->attribute : nullptr;
}

// Where no signature says, `a_1` alone is a list of that name, and `a_0` or a series is rows.
bool AttributeJoiner::AreRows(Group group, const ops::GeSignature* signature) {
  const Item& last = group.back();
  if (group.front().part != last.part) return false;
  if (last.part == Part::kKnownRow) return true;
  constexpr size_t kMostEmptyRows = 256;
  if (last.part != Part::kRow || last.row >= group.size() + kMostEmptyRows) return false;
  if (const std::string_view declared = DeclaredKind(signature, last.owner); !declared.empty())
    return declared == "rows";
  return DeclaredKind(signature, last.attribute.name).empty() &&
         (group.size() > 1 || last.row == 0);
}

bool AttributeJoiner::IsTensor(Group group) {
  return group.front().part == Part::kDtype &&
         ge_io::FindByName(group.front().attribute.bytes) != nullptr &&
         std::ranges::adjacent_find(group, {}, &Item::part) == group.end();
}

// An empty row is not shown, so it leaves a gap in the numbers.
void AttributeJoiner::WriteRows(Writer& out, Group group) {
  out.Message(AttrField::kListListInt, [&] {
    uint32_t next = 0;
    for (const Item& item : group) {
      for (; next < item.row; ++next) out.Bytes(ge_io::kOnlyField, "");
      if (next++ != item.row) continue;
      out.Message(ge_io::kOnlyField,
                  [&] { WriteElements(out, ge_io::kOnlyField, item.attribute); });
    }
  });
}

void AttributeJoiner::WriteTensor(Writer& out, Group group) {
  const auto part = [&](Part wanted) {
    const auto found = std::ranges::find(group, wanted, &Item::part);
    return found != group.end() ? found->attribute : ShownAttribute();
  };
  const ShownAttribute data = part(Part::kData);
  (data.kind != 0 ? signs_.has_strings : signs_.lacks_tensor_bytes) = true;
  const Writer::Mark tensor = out.Begin(AttrField::kT);
  out.Message(ge_io::TensorField::kDesc, [&] {
    if (const int dtype = ge_io::FindByName(part(Part::kDtype).bytes)->proto; dtype != 0)
      out.Int(DescField::kDtype, dtype);
    out.Message(DescField::kShape,
                [&] { WriteElements(out, ge_io::kOnlyField, part(Part::kShape)); });
    if (const std::string_view layout = part(Part::kLayout).bytes; !layout.empty())
      out.Bytes(DescField::kLayout, layout);
    out.Int(DescField::kHasOutAttr, 1);
    if (const std::string_view device = part(Part::kDevice).bytes; !device.empty())
      out.Bytes(DescField::kDeviceType, device);
  });
  if (!data.bytes.empty()) out.BorrowedBytes(ge_io::TensorField::kData, data.bytes);
  out.End(tensor);
}

void AttributeJoiner::WriteValue(Writer& out, const ShownAttribute& attribute,
                                 const ops::GeSignature* signature) {
  const auto list = [&](uint32_t number, int val_type) {
    out.Message(AttrField::kList, [&] {
      WriteElements(out, number, attribute);
      out.Int(ListField::kValType, val_type);
    });
  };
  switch (attribute.kind) {
    case Kind::kInt:
      out.Int(HoldsFlags(attribute, signature) ? AttrField::kB : AttrField::kI, attribute.number);
      break;
    case Kind::kFloat:
      out.Float(AttrField::kF,
                attribute.bytes.empty() ? 0 : wire::Field{.bytes = attribute.bytes}.AsFloat());
      break;
    case Kind::kString:
      out.Bytes(AttrField::kS, attribute.bytes);
      break;
    case Kind::kInts:
      if (HoldsFlags(attribute, signature)) {
        list(ListField::kB, ListType::kBool);
      } else {
        list(ListField::kI, ListType::kInt);
      }
      break;
    case Kind::kFloats:
      list(ListField::kF, ListType::kFloat);
      break;
    case Kind::kStrings:
      list(ListField::kS, ListType::kString);
      break;
    default:
      out.Raw(attribute.bytes);
  }
  // Level 2 keeps the names of the ports. An attribute without a message was made from a property.
  const bool is_text = attribute.kind == Kind::kString || attribute.kind == Kind::kStrings;
  signs_.has_strings |=
      is_text && !attribute.message.empty() && attribute.name != "_input_name_key";
}

void AttributeJoiner::Write(Writer& out, uint32_t number, const ops::GeSignature* signature) {
  const auto entry = [&](std::string_view name, auto write_value) {
    out.Message(number, [&] {
      out.Bytes(ge_io::EntryField::kKey, name);
      out.Message(ge_io::EntryField::kValue, write_value);
    });
  };
  const auto key = [](const Item& item) { return std::tie(item.owner, item.part, item.row); };
  if (!std::ranges::is_sorted(items_, {}, key)) std::ranges::stable_sort(items_, {}, key);
  for (Group left = items_; !left.empty();) {
    const std::string_view owner = left.front().owner;
    const Group group = left.first(
        std::ranges::find_if(left, [&](const Item& item) { return item.owner != owner; }) -
        left.begin());
    left.remove_prefix(group.size());
    if (AreRows(group, signature)) {
      entry(owner, [&] { WriteRows(out, group); });
    } else if (IsTensor(group)) {
      entry(owner, [&] { WriteTensor(out, group); });
    } else {
      for (const Item& item : group)
        entry(item.attribute.name, [&] { WriteValue(out, item.attribute, signature); });
    }
  }
  items_.clear();
}

}  // namespace graphport::ge_view
