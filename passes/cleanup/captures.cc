#include "graphport/passes/cleanup/captures.h"

#include <vector>

#include "absl/status/status_macros.h"
#include "graphport/ir/edit/slots.h"
#include "graphport/ir/query/subgraphs.h"

namespace graphport {

absl::StatusOr<bool> RemoveUnusedCaptures(Model& model, Graph& graph, NodeId id) {
  const Node& owner = graph.node(id);
  if (owner.capture_count == 0) return false;
  std::vector<bool> is_read(owner.inputs.size());
  for (const GraphId below : SubgraphsOf(owner)) {
    const Graph& inner = model.graph(below);
    for (const NodeId node : inner.nodes()) {
      if (const auto slot = OwnerInputOf(model, inner, node)) is_read[*slot] = true;
    }
  }
  std::vector<uint32_t> unused;
  for (uint32_t slot = owner.operand_count(); slot < owner.inputs.size(); ++slot) {
    if (!is_read[slot]) unused.push_back(slot);
  }
  ABSL_RETURN_IF_ERROR(RemoveInputs(model, graph, id, unused));
  return !unused.empty();
}

}  // namespace graphport
