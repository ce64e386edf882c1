#include "graphport/converters/onnx/prepare.h"

#include <algorithm>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/status/status_macros.h"
#include "graphport/ir/boundary.h"
#include "graphport/ir/names.h"
#include "graphport/ir/order.h"

namespace graphport::onnx_io {
namespace {

// `top` and all graphs below it, each after its owner.
std::vector<Graph*> TreeOf(Model& model, Graph& top) {
  std::vector<Graph*> tree = {&top};
  for (size_t i = 0; i < tree.size(); ++i) {
    for (const NodeId id : tree[i]->nodes()) {
      for (const Subgraph& subgraph : tree[i]->node(id).subgraphs) {
        if (model.contains(subgraph.id)) tree.push_back(&model.graph(subgraph.id));
      }
    }
  }
  return tree;
}

ValueId InsertIdentity(Graph& graph, SlotId result) {
  const NodeId id = graph.AddNode({.type = "Identity", .input_count = 1, .output_count = 1});
  graph.SetType(ValueId{id, 0}, graph.TypeOf(graph.input(result)));
  graph.Connect(graph.input(result).source, {id, 0});
  graph.Connect({id, 0}, result);
  return {id, 0};
}

// A result is called what its value is called, so each needs a value that can take its name.
void GiveResultsOwnValues(Graph& graph, bool is_root) {
  const NodeId results = OutputNodeOf(graph);
  if (results == kNoNode) return;
  absl::flat_hash_set<ValueId> bound;
  for (uint32_t i = 0; i < graph.node(results).inputs.size(); ++i) {
    const Input& slot = graph.input({results, i});
    if (!slot.source) continue;
    const Role role = graph.node(slot.source.node).role;
    const bool is_new = bound.insert(slot.source).second;
    const bool has_the_name = !slot.name.empty() && slot.name == graph.output(slot.source).name;
    if (is_root && has_the_name) continue;
    const ValueId value =
        is_new && role == Role::kOperator ? slot.source : InsertIdentity(graph, {results, i});
    if (!slot.name.empty()) graph.Rename(value, slot.name);
  }
}

class Namer {
 public:
  Namer(Model& model, size_t value_count) : model_(model), values_(model.pool(), value_count) {}

  // Wanted names are claimed first, so that a made-up name never takes one from a later value.
  void Claim(Graph& graph) {
    std::vector<bool> is_claimed(graph.id_limit());
    absl::flat_hash_set<ValueId> results;
    for (const NodeId id : graph.header().listed_inputs) {
      if (!graph.contains(id)) continue;
      is_claimed[IndexOf(id)] = true;
      ClaimValue(graph, {id, 0});
    }
    for (const ValueId value : ResultsOf(graph)) {
      if (value && !is_claimed[IndexOf(value.node)] && results.insert(value).second)
        ClaimValue(graph, value);
    }
    for (const NodeId id : graph.nodes()) {
      const Node& node = graph.node(id);
      if (is_claimed[IndexOf(id)] || node.role == Role::kCapture) continue;
      for (uint32_t i = 0; i < node.outputs.size(); ++i) {
        if (!results.contains({id, i})) ClaimValue(graph, {id, i});
      }
    }
  }

  void NameTheRest() {
    for (const auto& [graph, value] : nameless_) {
      const Node& node = graph->node(value.node);
      std::string_view wanted = graph->output(value).name;
      if (wanted.empty()) wanted = node.name.empty() ? node.type : node.name;
      graph->Rename(value, values_.Fresh(wanted));
    }
  }

  // The owner's graph must have its final names.
  void NameNodesAndCaptures(Graph& graph) {
    NameSet names(graph.pool(), graph.node_count());
    std::vector<NodeId> repeated;
    for (const NodeId id : graph.nodes()) {
      const Node& node = graph.node(id);
      if (node.role == Role::kOperator && !node.name.empty() && !names.Claim(node.name))
        repeated.push_back(id);
      if (node.role != Role::kCapture) continue;
      const Graph& outer = model_.graph(graph.owner_graph());
      const auto slot =
          static_cast<uint32_t>(node.attributes.Get<int64_t>(kParentIndex).value_or(0));
      graph.Rename(ValueId{id, 0},
                   outer.output(outer.input({graph.owner_node(), slot}).source).name);
    }
    for (const NodeId id : repeated) graph.Rename(id, names.Fresh(graph.node(id).name));
    if (graph.header().name.empty()) graph.header().name = "graph";
  }

 private:
  void ClaimValue(Graph& graph, ValueId value) {
    const Node& node = graph.node(value.node);
    const Output& output = graph.output(value);
    // An empty name on an output that nobody reads says that the operator need not compute it.
    // Control edges, though, know a node by the name of its first output.
    const bool is_key = value.index == 0 && !(graph.control_inputs(value.node).empty() &&
                                              graph.control_outputs(value.node).empty());
    const bool is_omitted = !is_key && output.name.empty() && !output.used() &&
                            node.role == Role::kOperator && output.type == nullptr &&
                            node.outputs.size() > 1;
    if (is_omitted || (!output.name.empty() && values_.Claim(output.name))) return;
    nameless_.emplace_back(&graph, value);
  }

  Model& model_;
  NameSet values_;
  std::vector<std::pair<Graph*, ValueId>> nameless_;
};

}  // namespace

absl::Status Prepare(Model& model) {
  for (const GraphId id : model.graphs()) {
    Graph& top = model.graph(id);
    if (top.owner_graph() != kNoGraph) continue;
    const std::vector<Graph*> tree = TreeOf(model, top);
    if (std::ranges::any_of(tree, &Graph::edited)) {
      Namer namer(model, top.node_count());
      for (Graph* graph : tree) {
        graph->set_edited(true);
        GiveResultsOwnValues(*graph, graph == &model.root());
        namer.Claim(*graph);
      }
      namer.NameTheRest();
      for (Graph* graph : tree) namer.NameNodesAndCaptures(*graph);
    }
    for (Graph* graph : tree) ABSL_RETURN_IF_ERROR(Sort(*graph));
  }
  return absl::OkStatus();
}

}  // namespace graphport::onnx_io
