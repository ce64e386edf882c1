#include "graphport/converters/ge/prepare.h"

#include <algorithm>
#include <ranges>
#include <utility>
#include <vector>

#include "graphport/converters/ge/consumer_ranks.h"
#include "graphport/converters/ge/fields.h"
#include "graphport/converters/mapping/lists.h"
#include "graphport/converters/mapping/rest.h"
#include "graphport/converters/mapping/utf8.h"
#include "graphport/ir/edit/references.h"
#include "graphport/ir/finding.h"
#include "graphport/ir/names.h"
#include "graphport/ir/query/dataflow.h"

namespace graphport::ge_io {
namespace {

constexpr std::string_view kIsInputConst = "is_input_const";

// The last node of a name keeps it, because that is the one GE would take it to mean.
void MakeNamesUnique(Graph& graph, const std::vector<NodeId>& nodes, NameSet& names) {
  std::vector<NodeId> nameless;
  for (const NodeId id : std::views::reverse(nodes)) {
    const std::string_view name = graph.node(id).name;
    if (name.empty() || !IsUtf8(name) || !names.Claim(name)) nameless.push_back(id);
  }
  NameChanges changes;
  for (const NodeId id : std::views::reverse(nameless)) {
    const std::string_view former = graph.node(id).name;
    const std::string label = LabelOf(graph, id);
    graph.Rename(id, names.Fresh(AsUtf8(label.starts_with('#') ? graph.node(id).type : label)));
    if (!IsUtf8(former)) changes[former] = graph.node(id).name;
  }
  UpdateReferences(graph, nodes, changes);
}

SmallList<bool> ConstantInputs(const Graph& graph, const Node& node) {
  SmallList<bool> flags;
  for (const Input& input : node.inputs) {
    const std::string_view type = input.source ? graph.node(input.source.node).type : "";
    flags.push_back(type == "Const" || type == "Constant");
  }
  return flags;
}

bool NamesMissingNode(std::string_view rest, std::initializer_list<uint32_t> numbers,
                      const NameSet& names) {
  for (const wire::Field& field : wire::Fields(rest)) {
    const bool is_name = std::ranges::count(numbers, field.number) != 0;
    if (is_name && !field.bytes.empty() && !names.Contains(field.bytes)) return true;
  }
  return false;
}

void UpdateRest(Graph& graph, NodeId id, const NameSet& names, wire::Writer& out) {
  const Node& node = graph.node(id);
  out.Clear();
  FieldMerger fields(out, node.rest);
  fields.Replace(OpField::kInput);
  // Without an edge, only this tells the exporter to write a string for each slot.
  const bool has_edge =
      !graph.control_inputs(id).empty() ||
      std::ranges::any_of(node.inputs, [](const Input& in) { return !!in.source; });
  for (size_t i = 0; !has_edge && i < node.inputs.size(); ++i) out.Bytes(OpField::kInput, "");
  if (node.rest.empty()) fields.Int(OpField::kHasOutAttr, 1);
  if (NamesMissingNode(node.rest, {OpField::kSrcName, OpField::kDstName}, names)) {
    for (uint32_t number = OpField::kInputName; number <= OpField::kDstIndex; ++number) {
      fields.Replace(number);
    }
  } else if (NamesMissingNode(node.rest, {OpField::kInputName}, names)) {
    fields.Replace(OpField::kInputName);
  }
  if (!fields.Replace(OpField::kIsInputConst).empty()) {
    WritePackedInts(out, OpField::kIsInputConst, ConstantInputs(graph, node));
  }
  fields.Finish();
  Buffer scratch;
  if (const std::string_view rest = out.Flatten(scratch); rest != node.rest)
    graph.SetRest(id, rest);
}

// Drops the names of slots that have gone from a pair of parallel lists.
void TrimPortNames(Graph& graph, NodeId id, std::string_view keys, std::string_view values,
                   size_t slot_count) {
  const Attributes attributes = graph.node(id).attributes;
  const IntSpan slots = attributes.Get<IntSpan>(values).value_or(IntSpan());
  const auto exists = [&](int64_t slot) { return std::cmp_less(slot, slot_count); };
  if (std::ranges::all_of(slots, exists)) return;
  const StringSpan names = attributes.Get<StringSpan>(keys).value_or(StringSpan());
  if (names.size() != slots.size()) return;
  SmallList<std::string_view> kept_names;
  SmallList<int64_t> kept_slots;
  for (size_t i = 0; i < slots.size(); ++i) {
    if (!exists(slots[i])) continue;
    kept_names.push_back(names[i]);
    kept_slots.push_back(slots[i]);
  }
  graph.SetAttribute(id, keys, StringSpan(kept_names));
  graph.SetAttribute(id, values, IntSpan(kept_slots));
}

}  // namespace

void Prepare(Graph& graph) {
  if (!graph.edited()) return;
  const std::vector<NodeId> nodes = graph.nodes();
  NameSet names(graph.pool(), nodes.size());
  MakeNamesUnique(graph, nodes, names);
  if (HasConsumerRanks(graph)) WriteConsumerRanks(graph);
  wire::Writer out;
  for (const NodeId id : nodes) {
    const Node& node = graph.node(id);
    if (node.family() != Family::kGe) continue;
    UpdateRest(graph, id, names, out);
    TrimPortNames(graph, id, "_input_name_key", "_input_name_value", node.inputs.size());
    TrimPortNames(graph, id, "_input_name_idx_key", "_input_name_idx_value", node.inputs.size());
    TrimPortNames(graph, id, "_output_name_key", "_output_name_value", node.outputs.size());
    if (node.attributes.Has(kIsInputConst)) {
      graph.SetAttribute(id, kIsInputConst, BoolSpan(ConstantInputs(graph, node)));
    }
    const auto partner = node.attributes.Get<std::string_view>(kNextIterationNode);
    if (partner && !names.Contains(*partner)) graph.RemoveAttribute(id, kNextIterationNode);
  }
  GraphHeader& header = graph.header();
  std::erase_if(header.listed_inputs, [&](NodeId id) { return !graph.contains(id); });
  std::erase_if(header.listed_outputs, [&](ValueId value) {
    return !graph.contains(value.node) || value.index >= graph.node(value.node).outputs.size();
  });
  RestCollector rest;
  for (const wire::Field& field : wire::Fields(header.rest)) {
    if (field.number != GraphField::kInput && field.number != GraphField::kOutput) rest.Add(field);
  }
  header.rest = rest.Finish(graph.pool());
  graph.set_edited(false);
}

void Prepare(Model& model) {
  NameSet names(model.pool());
  std::vector<GraphId> nameless;
  const std::vector<GraphId> graphs = model.graphs();
  for (const GraphId id : std::views::reverse(graphs)) {
    Graph& graph = model.graph(id);
    const bool must_be_utf8 = graph.edited();
    Prepare(graph);
    // A graph that nothing refers to needs no name of its own, as long as it hides no other.
    const std::string_view name = graph.header().name;
    const bool is_owned = graph.owner_graph() != kNoGraph;
    if ((must_be_utf8 && !IsUtf8(name)) || (is_owned && name.empty()) ||
        (!names.Claim(name) && is_owned)) {
      nameless.push_back(id);
    }
  }
  for (const GraphId id : std::views::reverse(nameless)) {
    std::string_view& name = model.graph(id).header().name;
    name = names.Fresh(name.empty() ? "subgraph" : AsUtf8(name));
  }
}

}  // namespace graphport::ge_io
