#include "graphport/converters/onnx/value_infos.h"

#include <vector>

#include "absl/container/flat_hash_map.h"
#include "graphport/converters/onnx/encoder.h"
#include "graphport/converters/onnx/fields.h"
#include "graphport/ir/boundary.h"

namespace graphport::onnx_io {
namespace {

using wire::Field;
using wire::Fields;
using wire::Writer;

std::string_view NameIn(const Field& entry) {
  return wire::FindField(entry.bytes, ValueInfoField::kName).bytes;
}

void WriteInfo(uint32_t number, std::string_view name, const Type* type, std::string_view former,
               Writer& out) {
  out.Message(number, [&] {
    out.Bytes(ValueInfoField::kName, name);
    if (type != nullptr) out.Message(ValueInfoField::kType, [&] { EncodeType(*type, out); });
    for (const Field& field : Fields(former)) {
      if (field.number > ValueInfoField::kType) out.Raw(field.whole);
    }
  });
}

absl::flat_hash_map<std::string_view, std::string_view> ByName(std::string_view entries) {
  absl::flat_hash_map<std::string_view, std::string_view> by_name;
  for (const Field& entry : Fields(entries)) by_name.emplace(NameIn(entry), entry.bytes);
  return by_name;
}

bool IsResult(const Graph& graph, ValueId value) {
  for (const SlotId use : graph.uses(value)) {
    if (graph.node(use.node).role == Role::kOutput) return true;
  }
  return false;
}

bool IsWorthListing(const Type* type) {
  return type != nullptr && (!type->is_tensor() || IsOnnxType(type->element));
}

}  // namespace

void WriteInputInfos(const Graph& graph, FieldMerger& fields, Writer& out) {
  auto former = ByName(fields.Replace(GraphField::kInput));
  for (const NodeId id : graph.header().listed_inputs) {
    if (!graph.contains(id)) continue;
    const Output& value = graph.output({id, 0});
    WriteInfo(GraphField::kInput, value.name, value.type, former[value.name], out);
  }
}

void WriteResultInfos(const Graph& graph, FieldMerger& fields, Writer& out) {
  auto former = ByName(fields.Replace(GraphField::kOutput));
  const NodeId results = OutputNodeOf(graph);
  if (results == kNoNode) return;
  for (const Input& slot : graph.node(results).inputs) {
    const std::string_view name = graph.output(slot.source).name;
    WriteInfo(GraphField::kOutput, name, graph.edited() ? graph.TypeOf(slot) : slot.type,
              former[name], out);
  }
}

void WriteInnerInfos(const Graph& graph, uint32_t number, FieldMerger& fields, Writer& out) {
  const std::string_view former = fields.Replace(number);
  if (!graph.edited()) {
    out.RawBorrowed(former);
    return;
  }
  // Entries that the file had keep their place, and the others follow.
  const std::vector<NodeId> nodes = graph.nodes();
  absl::flat_hash_map<std::string_view, const Type*> unwritten;
  for (const NodeId id : former.empty() ? std::vector<NodeId>() : nodes) {
    for (const Output& value : graph.node(id).outputs) unwritten.emplace(value.name, value.type);
  }
  for (const Field& entry : Fields(former)) {
    const auto value = unwritten.extract(NameIn(entry));
    if (value && value.mapped() != nullptr)
      WriteInfo(number, value.key(), value.mapped(), entry.bytes, out);
  }
  for (const NodeId id : nodes) {
    const Node& node = graph.node(id);
    for (uint32_t i = 0; node.role == Role::kOperator && i < node.outputs.size(); ++i) {
      const Output& value = node.outputs[i];
      const bool is_unwritten = former.empty() || unwritten.contains(value.name);
      if (is_unwritten && !value.name.empty() && IsWorthListing(value.type) &&
          !IsResult(graph, {id, i})) {
        WriteInfo(number, value.name, value.type, "", out);
      }
    }
  }
}

}  // namespace graphport::onnx_io
