#include "graphport/converters/ge_view/json_descriptor.h"

#include <algorithm>
#include <array>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "graphport/converters/ge_view/fields.h"
#include "graphport/converters/text/printer.h"
#include "graphport/converters/text/read_message.h"
#include "graphport/ir/finding.h"
#include "nlohmann/json.hpp"

namespace graphport::ge_view {
namespace {

using nlohmann::json;

constexpr std::string_view kAttrDef = "ge.proto.AttrDef";
// Any other string is an attribute in protobuf text.
constexpr auto kTextProperties = std::to_array<std::string_view>(
    {"dtype", "origin_dtype", "layout", "origin_layout", "device_type", "cmps_tab", kGroups});

absl::StatusOr<ShownAttribute> ParseMember(std::string_view name, const json& value, Arena& arena) {
  if (value.is_boolean()) return ShownAttribute{name, Kind::kInt, value.get<bool>() ? 1 : 0};
  if (value.is_number_integer()) return ShownAttribute{name, Kind::kInt, value.get<int64_t>()};
  if (value.is_array() && std::ranges::all_of(value, &json::is_number_integer)) {
    wire::Writer list;
    for (const json& item : value) list.Int(onnx_io::AttributeField::kInts, item.get<int64_t>());
    return ShownAttribute{name, Kind::kInts, 0, "", arena.Copy(list.ToString())};
  }
  if (!value.is_string()) return absl::InvalidArgumentError("it is of the wrong kind");
  const auto& text = value.get_ref<const std::string&>();
  if (std::ranges::count(kTextProperties, name) != 0)
    return ShownAttribute{name, Kind::kString, 0, arena.Copy(text)};
  Buffer encoded;
  ABSL_RETURN_IF_ERROR(text::ReadMessage(text, kAttrDef, encoded));
  return ShownAttribute{name, ShownAttribute::kEncoded, 0, arena.Copy(encoded.view())};
}

absl::StatusOr<json> PrintMember(const ShownAttribute& member) {
  if (member.kind == Kind::kInt) return json(member.number);
  if (member.kind == Kind::kString) return json(member.bytes);
  if (member.kind == ShownAttribute::kEncoded) {
    ABSL_ASSIGN_OR_RETURN(const std::string text, text::PrintMessage(member.bytes, kAttrDef));
    return json(text);
  }
  json list = json::array();
  for (const wire::Field& field : wire::Fields(member.message)) {
    if (field.number == onnx_io::AttributeField::kInts) list.push_back(field.AsInt());
  }
  return list;
}

}  // namespace

absl::StatusOr<std::vector<ShownAttribute>> ParseJsonDescriptor(std::string_view text,
                                                                Arena& arena) {
  const json object = json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (!object.is_object()) return absl::InvalidArgumentError("it is not a JSON object");
  std::vector<ShownAttribute> members;
  members.reserve(object.size());
  for (const auto& [name, value] : object.items()) {
    const absl::StatusOr<ShownAttribute> member = ParseMember(arena.Copy(name), value, arena);
    if (!member.ok()) {
      return absl::InvalidArgumentError(
          absl::StrCat("its member ", Quote(name), ": ", member.status().message()));
    }
    members.push_back(*member);
  }
  return members;
}

absl::StatusOr<std::string> PrintJsonDescriptor(absl::Span<const ShownAttribute> members) {
  json object = json::object();
  for (const ShownAttribute& member : members) {
    ABSL_ASSIGN_OR_RETURN(json value, PrintMember(member));
    object.emplace(member.name, std::move(value));
  }
  return object.dump(-1, ' ', /*ensure_ascii=*/false, json::error_handler_t::replace);
}

}  // namespace graphport::ge_view
