#include "graphport/tools/tuning/record.h"

#include <algorithm>
#include <type_traits>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "graphport/converters/ge/decoder.h"
#include "graphport/converters/ge/encoder.h"
#include "graphport/converters/ge/fields.h"
#include "graphport/converters/mapping/rest.h"
#include "graphport/converters/onnx/encoder.h"
#include "graphport/converters/onnx/fields.h"
#include "graphport/converters/wire/binary.h"

namespace graphport::tuning {
namespace {

constexpr std::string_view kMetadataKey = "graphport.v1.split";
constexpr uint32_t kModelMetadataField = 14;

template <typename RecordType, typename Visit>
void ForEachField(RecordType& record, Visit visit) {
  visit("id", record.split_id);
  visit("index", record.index);
  visit("part_names", record.part_names);
  visit("first_part_name", record.first_part_name);
  visit("own_inputs", record.own_inputs);
  visit("own_input_types", record.own_input_types);
  visit("part_count", record.part_count);
  visit("node_keys", record.node_keys);
  visit("node_positions", record.node_positions);
  visit("node_rests", record.node_rests);
  visit("node_ranks", record.node_ranks);
  visit("rank_places", record.rank_places);
  visit("imports", record.imports);
  visit("import_types", record.import_types);
  visit("exports", record.exports);
  visit("export_types", record.export_types);
  visit("size_names", record.size_names);
  visit("value_info_digest", record.value_info_digest);
  visit("graph_name", record.graph_name);
  visit("graph_rest", record.graph_rest);
  visit("model_rest", record.model_rest);
  visit("fingerprint", record.fingerprint);
  visit("root_flag", record.root_flag);
  visit("graph_order", record.graph_order);
  visit("input_keys", record.input_keys);
  visit("output_keys", record.output_keys);
  visit("output_indices", record.output_indices);
  visit("control_edges", record.control_edges);
}

template <typename T>
constexpr bool kIsList = std::is_same_v<T, Record::Strings> || std::is_same_v<T, Record::Ints>;

bool IsOfRecord(const Attribute* attribute) { return attribute->name.starts_with(kRecordPrefix); }

bool AreValid(StringSpan messages, std::string_view name) {
  return std::ranges::all_of(messages, [&](std::string_view bytes) {
    return bytes.empty() || wire::Validate(bytes, name).ok();
  });
}

bool IsSound(const Record& record, Family family) {
  const size_t nodes = record.node_keys.size();
  const bool is_ge = family == Family::kGe;
  const auto is_per_node = [&](size_t size) { return size == 0 || size == nodes; };
  return record.index >= 0 && record.index < record.part_count &&
         record.node_positions.size() == nodes &&
         (record.index != 0 || record.part_names.size() == record.part_count) &&
         is_per_node(record.node_rests.size()) && is_per_node(record.node_ranks.size()) &&
         record.rank_places.size() == record.node_ranks.size() &&
         record.own_inputs.size() == record.own_input_types.size() &&
         record.imports.size() == record.import_types.size() &&
         record.exports.size() == record.export_types.size() &&
         record.output_keys.size() == record.output_indices.size() &&
         record.control_edges.size() % 2 == 0 && AreValid(record.node_rests, "ge.proto.OpDef") &&
         AreValid(record.node_ranks, "ge.proto.OpDef.AttrEntry") &&
         AreValid({record.graph_rest}, is_ge ? "ge.proto.GraphDef" : "onnx.GraphProto") &&
         AreValid({record.model_rest}, is_ge ? "ge.proto.ModelDef" : "onnx.ModelProto");
}

absl::Status Damaged() { return absl::InvalidArgumentError("its record of the split is damaged"); }

}  // namespace

std::string_view KeyOf(const Node& node) {
  if (node.family() == Family::kGe) return node.name;
  const auto named =
      std::ranges::find_if_not(node.outputs, &std::string_view::empty, &Output::name);
  return named != node.outputs.end() ? named->name : "";
}

bool HasRecord(const Model& part) {
  return std::ranges::any_of(part.root().header().attributes, IsOfRecord);
}

absl::StatusOr<Record> ReadRecord(const Model& part) {
  const Attributes attributes = part.root().header().attributes;
  Record record;
  ForEachField(record, [&]<typename T>(std::string_view suffix, T& field) {
    const std::string name = absl::StrCat(kRecordPrefix, suffix);
    if constexpr (kIsList<T>) {
      const auto list = attributes.Get<absl::Span<const typename T::value_type>>(name);
      if (list) field.assign(list->begin(), list->end());
    } else {
      field = attributes.Get<T>(name).value_or(field);
    }
  });
  if (!IsSound(record, part.family())) return Damaged();
  return record;
}

void WriteRecord(const Record& record, Model& part) {
  Attributes& attributes = part.root().header().attributes;
  attributes = WithoutRecord(attributes, part.pool());
  ForEachField(record, [&]<typename T>(std::string_view suffix, const T& field) {
    if constexpr (!std::is_same_v<T, int64_t>) {
      if (field.empty()) return;
    }
    attributes = part.pool().With(attributes, absl::StrCat(kRecordPrefix, suffix), field);
  });
}

Attributes WithoutRecord(Attributes attributes, Pool& pool) {
  std::vector<const Attribute*> others(attributes.begin(), attributes.end());
  std::erase_if(others, IsOfRecord);
  return pool.NewAttributes(others);
}

void MoveRecordToMetadata(Model& part) {
  if (part.family() != Family::kOnnx || !HasRecord(part)) return;
  wire::Writer record;
  for (const Attribute* attribute : std::exchange(part.root().header().attributes, {})) {
    record.Message(ge_io::GraphField::kAttr,
                   [&] { ge_io::EncodeAttribute(*attribute, record, part.pool()); });
  }
  wire::Writer out;
  FieldMerger fields(out, part.rest.bytes);
  fields.Before(kModelMetadataField + 1);
  onnx_io::WriteEntry(kModelMetadataField, kMetadataKey, absl::Base64Escape(record.ToString()),
                      out);
  fields.Finish();
  part.rest.bytes = part.pool().Copy(out.ToString());
}

absl::Status MoveRecordFromMetadata(Model& part) {
  if (part.family() != Family::kOnnx) return absl::OkStatus();
  RestCollector rest;
  std::string record;
  for (const wire::Field& field : wire::Fields(part.rest.bytes)) {
    if (field.number != kModelMetadataField ||
        wire::FindField(field.bytes, onnx_io::EntryField::kKey).bytes != kMetadataKey) {
      rest.Add(field);
    } else if (!absl::Base64Unescape(
                   wire::FindField(field.bytes, onnx_io::EntryField::kValue).bytes, &record)) {
      return Damaged();
    }
  }
  if (!wire::Validate(record, "ge.proto.GraphDef").ok()) return Damaged();
  ge_io::Decoder decoder(part.pool(), 0);
  std::vector<const Attribute*> attributes;
  for (const wire::Field& field : wire::Fields(part.pool().Copy(record))) {
    if (field.number == ge_io::GraphField::kAttr)
      attributes.push_back(decoder.DecodeAttribute(field.bytes));
  }
  part.root().header().attributes = part.pool().NewAttributes(attributes);
  part.rest.bytes = rest.Finish(part.pool());
  return absl::OkStatus();
}

}  // namespace graphport::tuning
