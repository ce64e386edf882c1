#include "graphport/tools/inspect/diff/bookkeeping.h"

#include <algorithm>
#include <array>

#include "absl/strings/str_split.h"
#include "graphport/converters/ge/fields.h"
#include "graphport/converters/ops/view_losses.h"

namespace graphport::diffing {
namespace {

constexpr auto kMemoryFields = std::to_array<std::string_view>(
    {"input_i", "output_i", "workspace", "workspace_bytes", "size", "weight_size", "data_offset"});

struct MessageRule {
  std::string_view type;
  std::string_view modelled;
  std::string_view bookkeeping;
};

// Both in the order of Message.
using MessageRules = std::array<MessageRule, 7>;
constexpr MessageRules kOnnxRules = {{
    {"onnx.ModelProto", "", "producer_name producer_version domain model_version doc_string"},
    {"onnx.GraphProto", "name input output value_info", "doc_string metadata_props"},
    {"onnx.FunctionProto", "name domain overload value_info", "doc_string metadata_props"},
    {"onnx.NodeProto", "name op_type domain", "doc_string metadata_props"},
    {"onnx.TypeProto", "", "denotation"},
    {"onnx.TensorProto", "name data_location external_data", "doc_string metadata_props"},
    {"onnx.AttributeProto", "name", "doc_string"},
}};
constexpr MessageRules kGeRules = {{
    {"ge.proto.ModelDef", "", "name version custom_version"},
    {"ge.proto.GraphDef", "input output", ""},
    {"ge.proto.GraphDef", "input output", ""},
    {"ge.proto.OpDef", "input",
     "has_out_attr input_name src_name src_index dst_name dst_index is_input_const"},
    {"ge.proto.TensorDescriptor", "dtype shape layout attr",
     "name has_out_attr device_type real_dim_cnt input_tensor output_tensor"},
    {"ge.proto.TensorDef", "", ""},
    {"ge.proto.AttrDef", "", ""},
}};

struct Filters {
  FieldFilter plain;
  FieldFilter all;
};

std::array<Filters, 7> MakeFilters(const MessageRules& rules) {
  std::array<Filters, 7> filters;
  std::ranges::transform(rules, filters.begin(), [](const MessageRule& rule) {
    const wire::MessageSchema* const type = wire::FindMessageSchema(rule.type);
    const auto lists = [](std::string_view words, std::string_view name) {
      const auto list = absl::StrSplit(words, ' ');
      return std::find(list.begin(), list.end(), name) != list.end();
    };
    Filters made{{type}, {type}};
    for (const wire::FieldSchema& field : type->fields) {
      if (lists(rule.modelled, field.name)) made.all.skipped |= field.bit;
      if (lists(rule.bookkeeping, field.name) || PlansMemory(field.name))
        made.plain.skipped |= field.bit;
    }
    made.plain.skipped |= made.all.skipped;
    return made;
  });
  return filters;
}

const std::array<Filters, 7>& FiltersOf(Family family) {
  if (family == Family::kGe) {
    static const std::array<Filters, 7> ge = MakeFilters(kGeRules);
    return ge;
  }
  static const std::array<Filters, 7> onnx = MakeFilters(kOnnxRules);
  return onnx;
}

}  // namespace

bool IsBookkeeping(std::string_view attribute) {
  static constexpr auto kNames = std::to_array<std::string_view>(
      {"_opt_input", "_ir_attr_names", "_ir_inputs_key", "_ir_inputs_value", "_ir_outputs_key",
       "_ir_outputs_value", "_session_graph_id", "_original_node_name", "is_input_const",
       ge_io::kConsumerRanks, ge_io::kDimNames, ops::kViewLevelLabel});
  return attribute.starts_with("_datadump_origin") || NamesPorts(attribute) ||
         std::ranges::count(kNames, attribute) != 0;
}

bool IsShownAtLevel2(const Attribute& attribute) {
  const std::string_view name = attribute.name;
  if (attribute.As<std::string_view>() || attribute.As<StringSpan>())
    return name == "origin_format";
  if (name == "origin_shape") return !attribute.As<IntSpan>().value_or(IntSpan()).empty();
  return !name.ends_with("format_for_int") && name != "origin_shape_initialized";
}

bool NamesPorts(std::string_view attribute) {
  return (attribute.starts_with("_input_name_") || attribute.starts_with("_output_name_")) &&
         (attribute.ends_with("_key") || attribute.ends_with("_value"));
}

bool LocatesWeights(const Node& node, std::string_view attribute) {
  static constexpr auto kNames = std::to_array<std::string_view>(
      {"location", "offset", "length", "file_path", "_location_4_recover"});
  return node.role == Role::kConstant && std::ranges::count(kNames, attribute) != 0;
}

FieldFilter FilterFor(Family family, Message message, bool all) {
  const Filters& filters = FiltersOf(family)[static_cast<size_t>(message)];
  return all ? filters.all : filters.plain;
}

bool PlansMemory(std::string_view field) { return std::ranges::count(kMemoryFields, field) != 0; }

}  // namespace graphport::diffing
