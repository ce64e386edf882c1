#include "graphport/ir/edit/graph_builder.h"

#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "graphport/ir/boundary.h"
#include "graphport/ir/edit/descriptors.h"
#include "graphport/ir/finding.h"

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

GraphBuilder& GraphBuilder::UseNode(std::string_view name, NodeId node) {
  ids_[name] = node;
  return *this;
}

NodeId GraphBuilder::Find(std::string_view name) const {
  const auto found = ids_.find(name);
  return found != ids_.end() ? found->second : kNoNode;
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
  for (const auto& [name, id] : ids_) {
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
    const bool was_fed = Find(to.node) != kNoNode && graph.input({Find(to.node), to.index}).source;
    if (was_fed || !fed.emplace(to.node, to.index).second)
      report("input ", to.index, " of ", Quote(to.node), " is fed twice");
  }
  for (const auto& [before, after] : orders_) {
    check({before}, nullptr, "");
    check({after}, nullptr, "");
  }
  for (const auto& [from, owner_output] : results_) check(from, &Slots::outputs, "output");
  if (!results_.empty() && OutputNodeOf(graph) != kNoNode) report("it already has its results");
  return ToStatus(findings);
}

void GraphBuilder::Build(Graph& graph, std::string_view prefix) {
  int64_t index = inputs_.empty() ? 0 : std::ssize(InputsOf(graph));
  for (const PendingNode& node : nodes_) {
    const std::string name =
        absl::StrCat(node.type.starts_with("Variable") ? "" : prefix, node.name);
    const NodeId id = graph.AddNode(
        {kGeDialect, node.type, name, node.input_count, node.outputs.size(), node.attributes});
    for (uint32_t i = 0; i < node.outputs.size(); ++i)
      graph.SetType(ValueId{id, i}, node.outputs[i]);
    ids_[node.name] = id;
  }
  for (const auto& [node, owner_input] : inputs_) {
    const NodeId id = Find(nodes_[node].name);
    graph.SetType(SlotId{id, 0}, nodes_[node].outputs[0]);
    graph.SetAttribute(id, "index", index++);
    if (owner_input) graph.SetAttribute(id, kParentIndex, int64_t{*owner_input});
    graph.header().listed_inputs.push_back(id);
  }
  for (const auto& [from, to] : links_)
    graph.Connect({Find(from.node), from.index}, {Find(to.node), to.index});
  for (const auto& [before, after] : orders_) graph.AddControlEdge(Find(before), Find(after));
  if (results_.empty()) return;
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
  Build(graph, "");
  return absl::OkStatus();
}

absl::StatusOr<GraphId> GraphBuilder::BuildSubgraph(Model& model, Graph& graph, NodeId owner,
                                                    std::string_view name) {
  const Node& node = graph.node(owner);
  for (const auto& [input, slot] : inputs_) {
    if (slot >= node.inputs.size())
      return ErrorAt(graph, owner, absl::StrCat("it has no input ", slot.value_or(0)));
    const Type*& type = nodes_[input].outputs[0];
    if (slot && type == nullptr) type = graph.TypeOf(node.inputs[*slot]);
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
  Build(subgraph, absl::StrCat(name, "/"));
  if (const Attribute* const session = graph.header().attributes.Find("_session_graph_id")) {
    subgraph.header().attributes = model.pool().With({}, session);
  }
  std::vector<Subgraph> subgraphs(node.subgraphs.begin(), node.subgraphs.end());
  subgraphs.push_back({subgraph.id()});
  model.SetSubgraphs(graph, owner, subgraphs);
  return subgraph.id();
}

}  // namespace graphport
