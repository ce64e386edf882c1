#include "graphport/passes/control_flow/lower.h"

#include <algorithm>
#include <vector>

#include "absl/status/status_macros.h"
#include "graphport/ir/finding.h"
#include "graphport/ir/names.h"
#include "graphport/passes/control_flow/lower/expansion.h"
#include "graphport/passes/control_flow/raise.h"
#include "graphport/passes/control_flow/sorting.h"

namespace graphport {
namespace {

using control_flow::IsExpandable;

// Whether there is anything to lower.
absl::StatusOr<bool> Survey(const Model& model) {
  bool has_owner = false;
  for (const GraphId graph_id : model.graphs()) {
    const Graph& graph = model.graph(graph_id);
    for (const NodeId id : graph.nodes()) {
      const Node& node = graph.node(id);
      const bool is_onnx_owner = node.family() == Family::kOnnx && !node.subgraphs.empty();
      if (is_onnx_owner || (IsExpandable(node) && graph.header().family == Family::kOnnx)) {
        return ErrorAt(graph, id,
                       "only GE graphs can be lowered; put translate before this pass, and write "
                       "a GE file");
      }
      has_owner |= IsExpandable(node);
    }
  }
  return has_owner;
}

// Outermost first: the nodes that an expansion adds are looked at in their turn.
absl::Status LowerGraph(Model& model, Graph& graph, control_flow::NodeMaker& maker,
                        Effects& effects) {
  const std::vector<NodeId> nodes = graph.nodes();
  if (std::ranges::none_of(nodes, [&](NodeId id) { return IsExpandable(graph.node(id)); }))
    return absl::OkStatus();
  NameSet names(graph.pool(), nodes.size());
  const auto make_name_unique = [&](NodeId id) {
    const Node& node = graph.node(id);
    if (node.name.empty() || !names.Claim(node.name))
      graph.Rename(id, names.Fresh(node.name.empty() ? node.type : node.name));
  };
  std::ranges::for_each(nodes, make_name_unique);
  const size_t first_new_node = graph.id_limit();
  for (size_t index = 0; index < graph.id_limit(); ++index) {
    const auto id = NodeId(index);
    if (!graph.contains(id)) continue;
    const bool is_new = index >= first_new_node;
    if (is_new) make_name_unique(id);
    if (!IsExpandable(graph.node(id))) continue;
    ABSL_RETURN_IF_ERROR(control_flow::Expand(model, graph, id, is_new, maker, effects));
  }
  return control_flow::SortKeepingInputs(graph);
}

}  // namespace

absl::StatusOr<bool> LowerControlFlow(Model& model) {
  ABSL_ASSIGN_OR_RETURN(const bool has_owner, Survey(model));
  if (!has_owner) return false;
  // An owner among Switches could have some operands live and others dead.
  ABSL_RETURN_IF_ERROR(RaiseControlFlow(model).status());
  control_flow::NodeMaker maker(model.pool());
  Effects effects(model);
  std::vector<GraphId> pending = model.graphs();
  std::erase_if(pending, [&](GraphId id) { return model.graph(id).owner_graph() != kNoGraph; });
  int64_t number = 0;
  for (size_t next = 0; next < pending.size(); ++next) {
    Graph& graph = model.graph(pending[next]);
    ABSL_RETURN_IF_ERROR(LowerGraph(model, graph, maker, effects));
    for (const NodeId id : graph.nodes()) {
      graph.SetNumber(id, number++);
      for (const Subgraph& subgraph : graph.node(id).subgraphs) {
        if (subgraph.id != kNoGraph) pending.push_back(subgraph.id);
      }
    }
  }
  return true;
}

}  // namespace graphport
