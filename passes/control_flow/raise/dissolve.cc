#include "graphport/passes/control_flow/raise/dissolve.h"

#include <algorithm>
#include <ranges>

#include "graphport/ir/boundary.h"
#include "graphport/ir/query/adjacency.h"

namespace graphport::control_flow {
namespace {

class Dissolver {
 public:
  Dissolver(Graph& graph, Structure& structure, NodeMaker& maker)
      : graph_(graph), structure_(structure), maker_(maker), is_result_(graph.id_limit()) {
    for (const auto& results : {ResultsOf(graph), graph.header().listed_outputs}) {
      for (const ValueId value : results) {
        if (graph.contains(value.node)) is_result_[IndexOf(value.node)] = true;
      }
    }
  }

  void Run(const std::vector<NodeId>& relays) {
    const std::vector<NodeId> helpers = IdentitiesThatMayBecomeIdle(relays);
    for (const NodeId id : relays) Dissolve(id);
    EraseIdleIdentities(helpers);
    for (const NodeId id : graph_.nodes()) {
      // In a branch, it would tie together the conditionals that share it.
      if (IsFreeSource(id) && graph_.node(id).role == Role::kConstant && IsShared(id))
        structure_.placements[IndexOf(id)].home = {};
    }
  }

 private:
  bool IsFreeSource(NodeId id) const {
    const Node& node = graph_.node(id);
    return node.role != Role::kOperator && graph_.control_inputs(id).empty() &&
           (node.inputs.empty() || !node.inputs[0].source);
  }

  bool IsShared(NodeId id) const {
    return std::ranges::any_of(graph_.node(id).outputs, [](const Output& output) {
      return output.first_use != output.last_use;
    });
  }

  // Those next to a relay, such as pivots and copies of a predicate.
  std::vector<NodeId> IdentitiesThatMayBecomeIdle(const std::vector<NodeId>& relays) const {
    std::vector<NodeId> neighbours;
    for (const NodeId id : relays) {
      const Node& node = graph_.node(id);
      for (const Input& input : node.inputs) neighbours.push_back(input.source.node);
      for (uint32_t i = 0; i < node.outputs.size(); ++i) {
        for (const SlotId use : graph_.uses({id, i})) neighbours.push_back(use.node);
      }
    }
    return neighbours;
  }

  void EraseIdleIdentities(std::vector<NodeId> pending) {
    while (!pending.empty()) {
      const NodeId id = pending.back();
      pending.pop_back();
      if (!graph_.contains(id) || is_result_[IndexOf(id)]) continue;
      const Node& node = graph_.node(id);
      if (node.type != "Identity" || HasSuccessors(graph_, id) ||
          !graph_.control_inputs(id).empty() || node.attributes.Has("retval_index"))
        continue;
      for (const Input& input : node.inputs) pending.push_back(input.source.node);
      graph_.EraseNode(id);
    }
  }

  // Nothing needs to be told to wait for an argument, a constant or a loop variable.
  void AddOrder(NodeId before, NodeId after) {
    if (!IsFreeSource(before) && structure_.of(before).part != Part::kVariable)
      graph_.AddControlEdge(before, after);
  }

  void Dissolve(NodeId id) {
    const Node& node = graph_.node(id);
    const bool stays = !graph_.control_inputs(id).empty() || is_result_[IndexOf(id)];
    for (const NodeId after : graph_.control_outputs(id)) {
      for (const Input& lost : node.inputs.subspan(stays ? 1 : 0))
        AddOrder(lost.source.node, after);
    }
    const ValueId source = node.inputs[0].source;
    const ValueId value = stays ? ValueId{id, 0} : source;
    for (uint32_t i = stays ? 1 : 0; i < node.outputs.size(); ++i) {
      for (const SlotId use : graph_.uses({id, i})) graph_.Connect(value, use);
    }
    if (!stays) return graph_.EraseNode(id);
    const Type* const type = node.outputs[0].type;
    graph_.SetOperator(id, kGeDialect, "Identity");
    graph_.SetRest(id, "");
    maker_.SetPorts(graph_, id, {source}, {type});
  }

  Graph& graph_;
  Structure& structure_;
  NodeMaker& maker_;
  std::vector<bool> is_result_;
};

}  // namespace

void DissolveRelays(Graph& graph, const std::vector<NodeId>& relays, Structure& structure,
                    NodeMaker& maker) {
  Dissolver(graph, structure, maker).Run(relays);
}

}  // namespace graphport::control_flow
