#include "graphport/passes/parallel_group/parallel_group.h"

#include <algorithm>
#include <cstdint>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status_macros.h"
#include "graphport/ir/query/ge_order.h"
#include "graphport/passes/parallel_group/chain.h"
#include "graphport/passes/parallel_group/members.h"

namespace graphport {
namespace parallel_group {
namespace {

using GroupNames = std::vector<std::string_view>;

// The members in one graph.
class Groups {
 public:
  // Nodes must come in the graph's order.
  void Add(std::string_view name, NodeId id) {
    if (nodes_.empty() || nodes_.back() != id) nodes_.push_back(id);
    auto& places = places_[name];
    if (places.empty() || nodes_[places.back()] != id) places.push_back(nodes_.size() - 1);
  }

  // Returns the groups' names.
  absl::StatusOr<GroupNames> Chain(Graph& graph) {
    GroupNames names;
    if (nodes_.empty()) return names;
    for (const auto& group : places_) names.push_back(group.first);
    std::ranges::sort(names);
    const Guards guards(graph, graph.nodes());
    ABSL_ASSIGN_OR_RETURN(const std::vector<Member> members,
                          DescribeMembers(graph, guards, nodes_));
    {
      Linker linker(graph, guards);
      if (ChainEach(graph, linker, names, members).ok()) return names;
      linker.Undo();
    }
    // Anchors are edges that GE does not add, so they come only when it cannot be done without.
    Linker linker(graph, guards);
    for (const Member& member : members) linker.Anchor(member);
    ABSL_RETURN_IF_ERROR(ChainEach(graph, linker, names, members));
    return names;
  }

 private:
  absl::Status ChainEach(const Graph& graph, Linker& linker, const GroupNames& names,
                         const std::vector<Member>& members) {
    std::vector<const Member*> group;
    for (const std::string_view name : names) {
      group.clear();
      for (const uint32_t place : places_[name]) group.push_back(&members[place]);
      ABSL_RETURN_IF_ERROR(ChainMembers(graph, linker, name, group));
    }
    return absl::OkStatus();
  }

  std::vector<NodeId> nodes_;
  absl::flat_hash_map<std::string_view, absl::InlinedVector<uint32_t, 4>> places_;  // In `nodes_`.
};

// Works on the graph and all below it, and returns the groups that it found there.
absl::StatusOr<GroupNames> ChainGroups(Model& model, Graph& graph) {
  Groups groups;
  for (const NodeId id : graph.nodes()) {
    const Node& node = graph.node(id);
    if (!CanJoinGroup(node)) continue;
    const auto own = node.attributes.Get<std::string_view>(kParallelGroupAttribute);
    if (own) groups.Add(*own, id);
    for (const Subgraph& subgraph : node.subgraphs) {
      if (!model.contains(subgraph.id)) continue;
      ABSL_ASSIGN_OR_RETURN(const GroupNames below, ChainGroups(model, model.graph(subgraph.id)));
      for (const std::string_view name : below) groups.Add(name, id);
    }
  }
  return groups.Chain(graph);
}

size_t CountControlEdges(const Model& model) {
  size_t count = 0;
  for (const GraphId id : model.graphs()) count += model.graph(id).control_edge_count();
  return count;
}

}  // namespace
}  // namespace parallel_group

absl::StatusOr<bool> ParallelGroup(Model& model) {
  ABSL_ASSIGN_OR_RETURN(const bool is_reordered, SortModel(model));
  const size_t edge_count = parallel_group::CountControlEdges(model);
  for (const GraphId id : model.graphs()) {
    Graph& graph = model.graph(id);
    if (graph.owner_graph() != kNoGraph) continue;
    ABSL_RETURN_IF_ERROR(parallel_group::ChainGroups(model, graph).status());
  }
  if (parallel_group::CountControlEdges(model) == edge_count) return is_reordered;
  ABSL_RETURN_IF_ERROR(SortModel(model).status());
  return true;
}

}  // namespace graphport
