#include "graphport/ir/edit/nesting.h"

#include <vector>

#include "absl/strings/str_cat.h"
#include "graphport/ir/boundary.h"
#include "graphport/ir/finding.h"
#include "graphport/ir/query/subgraphs.h"

namespace graphport {

absl::Status AttachSubgraph(Model& model, Graph& graph, NodeId id, size_t position,
                            Graph& subgraph) {
  std::vector<Subgraph> list(graph.node(id).subgraphs.begin(), graph.node(id).subgraphs.end());
  if (position > list.size()) {
    return ErrorAt(graph, id,
                   absl::StrCat("its subgraph ", list.size(), " must be attached first"));
  }
  if (subgraph.owner_graph() != kNoGraph || &subgraph == &model.root() ||
      &subgraph == &OutermostGraph(model, graph)) {
    return ErrorAt(graph, id,
                   Quote(subgraph.header().name) + " is not free to become its subgraph");
  }
  if (position == list.size()) list.emplace_back();
  const GraphId former = list[position].id;
  list[position] = {.id = subgraph.id()};
  model.SetSubgraphs(graph, id, list);
  model.EraseGraph(former);
  graph.set_edited(true);
  return absl::OkStatus();
}

void EraseSubgraphs(Model& model, Graph& graph, NodeId id) {
  const Node& node = graph.node(id);
  const std::vector<GraphId> former = SubgraphsOf(node);
  model.SetSubgraphs(graph, id, {});
  for (const GraphId below : former) model.EraseGraph(below);
  graph.ResizeInputs(id, node.operand_count());
  graph.SetCaptureCount(id, 0);
  for (const Attribute* attribute : Attributes(node.attributes)) {
    if (attribute->As<SubgraphRange>()) graph.RemoveAttribute(id, attribute->name);
  }
}

absl::Status AppendInput(const Model& model, Graph& graph, NodeId id) {
  if (graph.node(id).role != Role::kInput) return ErrorAt(graph, id, "it is not an input node");
  const bool is_ge = graph.header().family == Family::kGe;
  std::vector<NodeId>& listed = graph.header().listed_inputs;
  if (is_ge) listed = InputsOf(graph);
  std::erase(listed, id);
  listed.push_back(id);
  graph.set_edited(true);
  if (!is_ge) return absl::OkStatus();
  int64_t index = 0;
  for (const NodeId input : listed) {
    if (const auto slot = OwnerInputOf(model, graph, input)) {
      graph.SetAttribute(input, kParentIndex, int64_t{*slot});
    }
    graph.SetAttribute(input, "index", index++);
  }
  return absl::OkStatus();
}

}  // namespace graphport
