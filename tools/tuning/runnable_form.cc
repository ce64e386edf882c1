#include "graphport/tools/tuning/runnable_form.h"

#include <algorithm>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "graphport/converters/io/file_error.h"
#include "graphport/ir/boundary.h"
#include "graphport/ir/finding.h"
#include "graphport/ir/names.h"
#include "graphport/ir/query/ge_order.h"

namespace graphport::tuning {
namespace {

void NamePorts(Graph& graph, NodeId id, std::string_view side, size_t count) {
  if (count == 0) return;
  std::vector<std::string> names;
  std::vector<int64_t> slots;
  names.reserve(count);
  slots.reserve(count);
  for (size_t i = 0; i < count; ++i) names.push_back(absl::StrCat("__", side, i));
  for (size_t i = 0; i < count; ++i) slots.push_back(static_cast<int64_t>(i));
  std::ranges::sort(slots, {}, [&](int64_t slot) { return std::string_view(names[slot]); });
  std::ranges::sort(names);
  graph.SetAttribute(id, absl::StrCat("_", side, "_name_key"),
                     std::vector<std::string_view>(names.begin(), names.end()));
  graph.SetAttribute(id, absl::StrCat("_", side, "_name_value"), slots);
}

absl::Status ReplacePlaceHolder(Graph& graph, NodeId id) {
  const Node& node = graph.node(id);
  const Attributes former = node.attributes;
  if (node.outputs.size() != 1) return ErrorAt(graph, id, "it needs exactly one output");
  graph.SetAttributes(id, {});
  for (const std::string_view name : {kProducerType, kProducerName, kPeerName, kAnchorIndex}) {
    if (!former.Has(name)) return ErrorAt(graph, id, absl::StrCat("it lacks the attribute ", name));
    graph.SetAttribute(id, name == kAnchorIndex ? kProducerOutput : name, former.Find(name)->value);
  }
  const auto weight = former.Get<const Tensor*>(kValue);
  graph.SetOperator(id, kGeDialect, weight ? "Const" : "Data");
  graph.ResizeInputs(id, weight ? 0 : 1);
  if (weight) {
    graph.SetAttribute(id, kValue, *weight);
  } else {
    graph.SetType(SlotId{id, 0}, node.outputs[0].type);
    graph.header().listed_inputs.push_back(id);
  }
  NamePorts(graph, id, "input", node.inputs.size());
  NamePorts(graph, id, "output", 1);
  return absl::OkStatus();
}

absl::Status ReplaceEnds(Graph& graph, absl::Span<const NodeId> ends) {
  const NodeId list = graph.AddNode({.dialect = kGeDialect,
                                     .type = "NetOutput",
                                     .name = graph.node(ends[0]).name,
                                     .input_count = ends.size()});
  std::vector<std::string_view> names;
  std::vector<int64_t> slots;
  uint32_t next_slot = 0;
  for (const NodeId end : ends) {
    const Node& node = graph.node(end);
    const ValueId source = node.inputs.empty() ? ValueId() : node.inputs[0].source;
    if (!source && graph.control_inputs(end).empty()) return ErrorAt(graph, end, "it has no input");
    names.push_back(node.name);
    slots.push_back(source ? int64_t{next_slot} : -1);
    if (source) {
      graph.SetType(SlotId{list, next_slot}, node.inputs[0].type);
      graph.Connect(source, {list, next_slot++});
    }
    if (!graph.control_inputs(end).empty()) {
      const NodeId relay = graph.AddNode(
          {.dialect = kGeDialect, .type = "NoOp", .name = absl::StrCat(node.name, "NoOp")});
      for (const NodeId from : graph.control_inputs(end)) graph.AddControlEdge(from, relay);
      graph.AddControlEdge(relay, list);
    }
    graph.EraseNode(end);
  }
  graph.ResizeInputs(list, next_slot);
  graph.SetAttribute(list, kAliasNames, names);
  graph.SetAttribute(list, kAliasSlots, slots);
  NamePorts(graph, list, "input", next_slot);
  return absl::OkStatus();
}

std::vector<NodeId> NodesOfType(const Graph& graph, std::string_view type) {
  std::vector<NodeId> nodes = graph.nodes();
  std::erase_if(nodes, [&](NodeId id) { return graph.node(id).type != type; });
  return nodes;
}

// GE cannot merge a stand-in with data and control consumers, or two on one control End. Such
// control consumers get a pair of their own.
void SeparateControlCuts(std::vector<Part>& parts) {
  struct End {
    Graph* graph;
    NodeId node;
    bool is_taken = false;
  };
  Arena arena;
  NameSet names(arena);
  absl::flat_hash_map<std::string_view, End> ends;
  for (Part& part : parts) {
    Graph& graph = part.model.root();
    for (const NodeId id : graph.nodes()) names.Claim(graph.node(id).name);
    for (const NodeId id : NodesOfType(graph, "End"))
      ends.emplace(graph.node(id).name, End{&graph, id});
  }
  for (Part& part : parts) {
    Graph& graph = part.model.root();
    for (const NodeId id : NodesOfType(graph, "PlaceHolder")) {
      const Node& node = graph.node(id);
      const auto peer = ends.find(node.attributes.Get<std::string_view>(kPeerName).value_or(""));
      if (peer == ends.end() || graph.control_outputs(id).empty()) continue;
      auto& [near, end, is_taken] = peer->second;
      const bool has_data = std::ranges::any_of(node.outputs, &Output::used);
      if (!has_data && !std::exchange(is_taken, true)) continue;
      const NodeId new_end =
          near->AddNode({.dialect = kGeDialect, .type = "End", .name = names.Fresh(peer->first)});
      for (const Input& input : near->node(end).inputs) {
        if (input.source) near->AddControlEdge(input.source.node, new_end);
      }
      for (const NodeId from : near->control_inputs(end)) near->AddControlEdge(from, new_end);
      const NodeId stand_in = has_data ? part.model.CopyNode(graph, id, graph) : id;
      graph.SetAttribute(stand_in, kPeerName, near->node(new_end).name);
      graph.SetAttribute(stand_in, kAnchorIndex, int64_t{-1});
      if (!has_data) continue;
      graph.Rename(stand_in, names.Fresh(node.name));
      for (const NodeId to : graph.control_outputs(id)) {
        graph.RemoveControlEdge(id, to);
        graph.AddControlEdge(stand_in, to);
      }
    }
  }
}

absl::Status MakeRunnable(Model& model) {
  if (model.family() != Family::kGe) return absl::InvalidArgumentError("it is not a GE graph");
  Graph& graph = model.root();
  ABSL_RETURN_IF_ERROR(SortModel(model, GeOrder::kDepthFirstReversed).status());
  ABSL_RETURN_IF_ERROR(
      MakeGeRunnable(graph, NodesOfType(graph, "End"), NodesOfType(graph, "PlaceHolder")));
  Attributes& attributes = graph.header().attributes;
  if (!attributes.Has(kIsRootGraph) && !attributes.Has(kParentGraph))
    attributes = model.pool().With(attributes, kIsRootGraph, true);
  attributes = model.pool().With(attributes, "_session_graph_id", "");
  return SortModel(model, GeOrder::kDepthFirstReversed).status();
}

}  // namespace

absl::Status MakeGeRunnable(Graph& graph, absl::Span<const NodeId> ends,
                            absl::Span<const NodeId> place_holders) {
  for (const NodeId id : place_holders) ABSL_RETURN_IF_ERROR(ReplacePlaceHolder(graph, id));
  return ends.empty() ? absl::OkStatus() : ReplaceEnds(graph, ends);
}

void MakeOnnxRunnable(Graph& graph, absl::Span<const NodeId> ends,
                      absl::Span<const NodeId> place_holders) {
  for (const NodeId id : place_holders) {
    graph.SetOperator(id, "", kOnnxInput, Role::kInput);
    graph.Rename(id, "");
    graph.SetAttributes(id, {});
    graph.ResizeInputs(id, 0);
    graph.header().listed_inputs.push_back(id);
  }
  const NodeId list =
      graph.AddNode({.type = kOnnxOutput, .input_count = ends.size(), .role = Role::kOutput});
  for (uint32_t i = 0; i < ends.size(); ++i) {
    const Input& input = graph.input({ends[i], 0});
    graph.Connect(input.source, {list, i});
    graph.SetType(SlotId{list, i}, input.type);
    graph.Rename(SlotId{list, i}, graph.output(input.source).name);
    graph.EraseNode(ends[i]);
  }
}

absl::StatusOr<std::vector<Part>> MakePartitionRunnable(std::vector<Part> parts) {
  SeparateControlCuts(parts);
  for (size_t i = 0; i < parts.size(); ++i) {
    ABSL_RETURN_IF_ERROR(InFile(parts[i].name, MakeRunnable(parts[i].model)));
    parts[i].name = absl::StrCat("aicore_subgraph_", i);
  }
  return parts;
}

}  // namespace graphport::tuning
