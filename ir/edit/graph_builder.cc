#include "graphport/ir/edit/graph_builder.h"

#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "graphport/ir/boundary.h"
#include "graphport/ir/edit/descriptors.h"
#include "graphport/ir/edit/references.h"
#include "graphport/ir/finding.h"
#include "graphport/ir/query/subgraphs.h"

namespace graphport {

GraphBuilder& GraphBuilder::AddNode(std::string name, std::string type, size_t input_count,
                                    std::vector<const Type*> outputs, Attributes attributes) {
  nodes_.push_back({std::move(name), std::move(type), input_count, std::move(outputs), attributes});
  return *this;
}

GraphBuilder& GraphBuilder::Link(Port from, Port to) {
  links_.emplace_back(std::move(from), std::move(to));
  return *this;
}

GraphBuilder& GraphBuilder::Order(std::string before, std::string after) {
  orders_.emplace_back(std::move(before), std::move(after));
  return *this;
}

GraphBuilder& GraphBuilder::AddInput(const Type* type, std::vector<Port> consumers,
                                     std::optional<uint32_t> owner_input) {
  const std::string name = absl::StrCat("Data_", inputs_.size());
  inputs_.push_back({nodes_.size(), owner_input});
  for (Port& consumer : consumers) Link({name}, std::move(consumer));
  return AddNode(name, "Data", 1, {type});
}

GraphBuilder& GraphBuilder::AddResult(Port from, std::optional<uint32_t> owner_output) {
  results_.emplace_back(std::move(from), owner_output);
  return *this;
}

GraphBuilder& GraphBuilder::UseReturnNodes() {
  uses_return_nodes_ = true;
  return *this;
}

GraphBuilder& GraphBuilder::UseNode(std::string_view name, NodeId node) {
  existing_[name] = node;
  return *this;
}

NodeId GraphBuilder::Find(std::string_view name) const {
  for (const auto* ids : {&built_, &existing_}) {
    if (const auto found = ids->find(name); found != ids->end()) return found->second;
  }
  return kNoNode;
}

absl::Status GraphBuilder::Check(const Graph& graph) const {
  struct Slots {
    size_t inputs;
    size_t outputs;
  };
  Findings findings;
  const auto report = [&](const auto&... cause) {
    findings.push_back(FindingAt(graph, kNoNode, absl::StrCat(cause...)));
  };
  absl::flat_hash_map<std::string_view, Slots> slots;
  for (const auto& [name, id] : existing_) {
    if (graph.contains(id))
      slots[name] = {graph.node(id).inputs.size(), graph.node(id).outputs.size()};
  }
  for (const PendingNode& node : nodes_) {
    if (!slots.try_emplace(node.name, node.input_count, node.outputs.size()).second)
      report("two nodes are named ", Quote(node.name));
  }
  const auto check = [&](const Port& port, size_t Slots::* count, std::string_view side) {
    const auto found = slots.find(port.node);
    const bool exists =
        found != slots.end() && (count == nullptr || port.index < found->second.*count);
    if (found == slots.end()) report("there is no node ", Quote(port.node));
    if (found != slots.end() && !exists)
      report(Quote(port.node), " has no ", side, " ", port.index);
    return exists;
  };
  absl::flat_hash_set<std::pair<std::string_view, uint32_t>> fed;
  for (const auto& [from, to] : links_) {
    check(from, &Slots::outputs, "output");
    if (!check(to, &Slots::inputs, "input")) continue;
    const auto existing = existing_.find(to.node);
    const bool was_fed = existing != existing_.end() && graph.contains(existing->second) &&
                         graph.input({existing->second, to.index}).source;
    if (was_fed || !fed.emplace(to.node, to.index).second)
      report("input ", to.index, " of ", Quote(to.node), " is fed twice");
  }
  for (const auto& [before, after] : orders_) {
    check({before}, nullptr, "");
    check({after}, nullptr, "");
    if (before == after) report(Quote(before), " cannot wait for itself");
  }
  for (const auto& [from, owner_output] : results_) check(from, &Slots::outputs, "output");
  if (!results_.empty() && (OutputNodeOf(graph) != kNoNode || !ResultsOf(graph).empty()))
    report("it already has its results");
  if (graph.header().family != Family::kGe) report("only a GE graph can be built");
  return ToStatus(findings);
}

void GraphBuilder::AddNodes(Graph& graph, std::string_view prefix) {
  built_.clear();
  std::vector<NodeId> added;
  added.reserve(nodes_.size());
  NameChanges changes;
  for (const PendingNode& node : nodes_) {
    const std::string name =
        absl::StrCat(node.type.starts_with("Variable") ? "" : prefix, node.name);
    const NodeId id = graph.AddNode(
        {kGeDialect, node.type, name, node.input_count, node.outputs.size(), node.attributes});
    for (uint32_t i = 0; i < node.outputs.size(); ++i)
      graph.SetType(ValueId{id, i}, node.outputs[i]);
    added.push_back(built_[node.name] = id);
    if (name != node.name) changes[node.name] = graph.node(id).name;
  }
  UpdateReferences(graph, added, changes);
}

void GraphBuilder::Build(Graph& graph, std::string_view prefix, const Graph* outer, NodeId owner) {
  int64_t index = inputs_.empty() ? 0 : std::ssize(InputsOf(graph));
  AddNodes(graph, prefix);
  for (const auto& [node, owner_input] : inputs_) {
    const NodeId id = Find(nodes_[node].name);
    const Type* type = graph.output({id, 0}).type;
    if (type == nullptr && outer != nullptr && owner_input)
      type = outer->TypeOf(outer->input({owner, *owner_input}));
    graph.SetType(SlotId{id, 0}, type);
    graph.SetType(ValueId{id, 0}, type);
    graph.SetAttribute(id, "index", index++);
    if (owner_input) graph.SetAttribute(id, kParentIndex, int64_t{*owner_input});
    graph.header().listed_inputs.push_back(id);
  }
  for (const auto& [from, to] : links_)
    graph.Connect({Find(from.node), from.index}, {Find(to.node), to.index});
  for (const auto& [before, after] : orders_) graph.AddControlEdge(Find(before), Find(after));
  if (results_.empty()) return;
  uses_return_nodes_ ? AddReturnNodes(graph, prefix) : AddNetOutput(graph, prefix);
}

void GraphBuilder::AddReturnNodes(Graph& graph, std::string_view prefix) {
  for (int64_t index = 0; const auto& [from, owner_output] : results_) {
    const ValueId value{Find(from.node), from.index};
    const std::string name = absl::StrCat(from.node, "_RetVal_", from.index);
    const NodeId id = graph.AddNode({kGeDialect, "FrameworkOp", absl::StrCat(prefix, name), 1, 1});
    built_.try_emplace(name, id);
    graph.Connect(value, {id, 0});
    graph.SetType(ValueId{id, 0}, graph.output(value).type);
    graph.SetAttribute(id, "original_type", std::string_view("_RetVal"));
    graph.SetAttribute(id, kReturnIndex, index++);
    if (owner_output) graph.SetAttribute(id, kParentIndex, int64_t{*owner_output});
  }
}

void GraphBuilder::AddNetOutput(Graph& graph, std::string_view prefix) const {
  const NodeId list = graph.AddNode(
      {kGeDialect, "NetOutput", absl::StrCat(prefix, "Node_Output"), results_.size()});
  for (uint32_t i = 0; i < results_.size(); ++i) {
    const auto& [from, owner_output] = results_[i];
    const ValueId value{Find(from.node), from.index};
    graph.Connect(value, {list, i});
    if (owner_output)
      graph.SetType(SlotId{list, i}, WithAttribute(graph.pool(), graph.output(value).type,
                                                   kParentIndex, int64_t{*owner_output}));
  }
}

absl::Status GraphBuilder::BuildInto(Graph& graph) {
  ABSL_RETURN_IF_ERROR(Check(graph));
  Build(graph, "", nullptr, kNoNode);
  return absl::OkStatus();
}

absl::StatusOr<GraphId> GraphBuilder::BuildSubgraph(Model& model, Graph& graph, NodeId owner,
                                                    std::string_view name) {
  const Node& node = graph.node(owner);
  for (const auto& [input, slot] : inputs_) {
    if (slot >= node.inputs.size())
      return ErrorAt(graph, owner, absl::StrCat("it has no input ", slot.value_or(0)));
  }
  for (const auto& [from, slot] : results_) {
    if (slot >= node.outputs.size())
      return ErrorAt(graph, owner, absl::StrCat("it has no output ", slot.value_or(0)));
  }
  Graph& subgraph = model.AddGraph(Family::kGe, name);
  if (absl::Status status = Check(subgraph); !status.ok()) {
    model.EraseGraph(subgraph.id());
    return status;
  }
  Build(subgraph, absl::StrCat(name, "/"), &graph, owner);
  if (const Attribute* const session = graph.header().attributes.Find("_session_graph_id")) {
    subgraph.header().attributes = model.pool().With({}, session);
  }
  std::vector<Subgraph> subgraphs(node.subgraphs.begin(), node.subgraphs.end());
  subgraphs.push_back({subgraph.id()});
  model.SetSubgraphs(graph, owner, subgraphs);
  return subgraph.id();
}

}  // namespace graphport
