#include "graphport/passes/cleanup/walk.h"

#include "absl/status/status_macros.h"
#include "graphport/ir/query/subgraphs.h"
#include "graphport/passes/pass.h"

namespace graphport {

absl::StatusOr<bool> ForEachTopGraph(Model& model, GraphStep step) {
  return ForEachGraph(
      model, [&](Graph& graph) { return graph.owner_graph() == kNoGraph ? step(graph) : false; });
}

absl::StatusOr<bool> ForEachSubgraph(Model& model, const Graph& graph, GraphStep step) {
  bool changed = false;
  for (const NodeId id : graph.nodes()) {
    for (const GraphId below : SubgraphsOf(graph.node(id))) {
      ABSL_ASSIGN_OR_RETURN(const bool changed_this, step(model.graph(below)));
      changed |= changed_this;
    }
  }
  return changed;
}

}  // namespace graphport
