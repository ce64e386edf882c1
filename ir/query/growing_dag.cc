#include "graphport/ir/query/growing_dag.h"

#include <algorithm>
#include <functional>
#include <ranges>
#include <utility>

#include "graphport/ir/query/neighbours.h"

namespace graphport {

void GrowingDag::Search::Resize(size_t id_limit) {
  first_edge_.resize(id_limit, kNoEdge);
  visited_in_.resize(id_limit);
  edges_.reserve(2 * id_limit);
}

void GrowingDag::Search::AddEdge(NodeId from, NodeId to) {
  edges_.push_back({to, std::exchange(first_edge_[IndexOf(from)], edges_.size())});
}

void GrowingDag::Search::Restart(absl::Span<const NodeId> starts) {
  ++round_;
  queue_.clear();
  next_node_ = 0;
  next_edge_ = kNoEdge;
  for (const NodeId id : starts) Visit(id);
}

NodeId GrowingDag::Search::Step() {
  while (next_edge_ == kNoEdge) {
    if (next_node_ == queue_.size()) return kNoNode;
    next_edge_ = first_edge_[IndexOf(queue_[next_node_++])];
  }
  const Edge& edge = edges_[next_edge_];
  next_edge_ = edge.next;
  return edge.to;
}

void GrowingDag::Search::Visit(NodeId id) {
  if (std::exchange(visited_in_[IndexOf(id)], round_) != round_) queue_.push_back(id);
}

GrowingDag::GrowingDag(Graph& graph, std::vector<NodeId> order)
    : graph_(graph), list_(order, graph.id_limit()), first_order_(std::move(order)) {}

// No node has moved before the first search, so the first order still holds.
void GrowingDag::BuildIndex() {
  if (!subtrees_.empty()) return;
  forward_.Resize(graph_.id_limit());
  backward_.Resize(graph_.id_limit());
  std::vector<NodeId> parents(graph_.id_limit(), kNoNode);
  std::vector<uint32_t> depths(graph_.id_limit());
  for (const NodeId id : first_order_) {
    const auto add_edge_from = [&](NodeId producer) {
      forward_.AddEdge(producer, id);
      backward_.AddEdge(id, producer);
      if (depths[IndexOf(producer)] < depths[IndexOf(id)]) return;
      depths[IndexOf(id)] = depths[IndexOf(producer)] + 1;
      parents[IndexOf(id)] = producer;
    };
    ForEachPredecessor(graph_, id, add_edge_from, BackEdges::kIgnore);
  }
  NumberTree(parents);
}

void GrowingDag::NumberTree(const std::vector<NodeId>& parents) {
  subtrees_.resize(graph_.id_limit());
  uint32_t numbered = 0;
  // Until the second loop, `first` counts from the parent's.
  for (const NodeId id : std::views::reverse(first_order_)) {
    const NodeId parent = parents[IndexOf(id)];
    uint32_t& taken = parent == kNoNode ? numbered : subtrees_[IndexOf(parent)].size;
    subtrees_[IndexOf(id)].first = taken;
    taken += subtrees_[IndexOf(id)].size;
  }
  for (const NodeId id : first_order_) {
    const NodeId parent = parents[IndexOf(id)];
    if (parent != kNoNode) subtrees_[IndexOf(id)].first += subtrees_[IndexOf(parent)].first;
  }
}

bool GrowingDag::IsTreeAncestor(NodeId above, NodeId below) const {
  const Subtree& subtree = subtrees_[IndexOf(above)];
  const uint32_t number = subtrees_[IndexOf(below)].first;
  return number > subtree.first && number < subtree.first + subtree.size;
}

GrowingDag::Outcome GrowingDag::FindPath(NodeId from, NodeId to) {
  BuildIndex();
  forward_.Restart({from});
  return ResumeSearch(from, to, to);
}

// The forward search goes on from where it paused. `target` must not be one of its nodes yet.
GrowingDag::Outcome GrowingDag::ResumeSearch(NodeId first_source, NodeId target,
                                             NodeId last_target) {
  if (IsTreeAncestor(first_source, target)) return Outcome::kPath;
  backward_.Restart({target});
  while (true) {
    const NodeId behind = backward_.Step();
    if (behind == kNoNode) return Outcome::kBackwardEnded;
    if (forward_.HasVisited(behind) || IsTreeAncestor(first_source, behind)) return Outcome::kPath;
    if (IsBefore(first_source, behind)) backward_.Visit(behind);

    const NodeId ahead = forward_.Step();
    if (ahead == kNoNode) return Outcome::kForwardEnded;
    if (!IsBefore(last_target, ahead)) forward_.Visit(ahead);
    if (backward_.HasVisited(ahead) || IsTreeAncestor(ahead, target)) return Outcome::kPath;
  }
}

bool GrowingDag::Reaches(NodeId from, NodeId to) {
  return IsBefore(from, to) && FindPath(from, to) == Outcome::kPath;
}

std::vector<NodeId> GrowingDag::ReachedAmong(absl::Span<const NodeId> sources,
                                             absl::Span<const NodeId> targets) {
  std::vector<NodeId> reached;
  if (sources.empty() || targets.empty()) return reached;
  const auto is_before = std::bind_front(&GrowingDag::IsBefore, this);
  const NodeId first_source = *std::ranges::min_element(sources, is_before);
  const NodeId last_target = *std::ranges::max_element(targets, is_before);
  if (!IsBefore(first_source, last_target)) return reached;
  BuildIndex();
  forward_.Restart(sources);
  for (const NodeId target : targets) {
    if (!IsBefore(first_source, target)) continue;
    if (forward_.HasVisited(target) ||
        ResumeSearch(first_source, target, last_target) == Outcome::kPath) {
      reached.push_back(target);
    }
  }
  return reached;
}

std::vector<NodeId> GrowingDag::Sorted(std::vector<NodeId> nodes) const {
  std::ranges::sort(nodes, std::bind_front(&GrowingDag::IsBefore, this));
  return nodes;
}

bool GrowingDag::TryAddControlEdge(NodeId from, NodeId to) {
  if (from == to) return false;
  if (IsBefore(to, from)) {
    // The search that ended first has found all that must move to make room for the edge.
    switch (FindPath(to, from)) {
      case Outcome::kPath:
        return false;
      case Outcome::kBackwardEnded:
        for (const NodeId id : Sorted(backward_.visited())) list_.MoveBefore(id, to);
        break;
      case Outcome::kForwardEnded:
        const std::vector<NodeId> successors = Sorted(forward_.visited());
        for (const NodeId id : std::views::reverse(successors)) list_.MoveAfter(id, from);
        break;
    }
  }
  if (graph_.AddControlEdge(from, to) && !subtrees_.empty()) {
    forward_.AddEdge(from, to);
    backward_.AddEdge(to, from);
  }
  return true;
}

}  // namespace graphport
