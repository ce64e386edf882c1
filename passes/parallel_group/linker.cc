#include "graphport/passes/parallel_group/linker.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <ranges>

#include "graphport/ir/order.h"

namespace graphport::parallel_group {
namespace {

// One of the next Merges nearly always serves, and a predicate may have thousands.
constexpr size_t kFewMerges = 4;
constexpr size_t kAllMerges = SIZE_MAX;

bool ShareGate(const Member& a, const Member& b) {
  return std::ranges::find_first_of(a.gates, b.gates) != a.gates.end();
}

}  // namespace

Linker::Linker(Graph& graph, const Guards& guards)
    : graph_(graph), guards_(guards), dag_(graph, graph.nodes()) {
  const auto add = [&](NodeId from, NodeId to) {
    if (!graph.HasControlEdge(from, to) && dag_.TryAddControlEdge(from, to)) {
      stand_ins_.emplace_back(from, to);
    }
  };
  for (const Construct& loop : guards.constructs()) {
    if (loop.nexts.empty()) continue;
    for (const NodeId next : loop.nexts) add(next, loop.nexts.back());
    for (const NodeId start : loop.tail_starts) add(loop.nexts.back(), start);
  }
}

Linker::~Linker() {
  for (const auto& [from, to] : stand_ins_) graph_.RemoveControlEdge(from, to);
}

void Linker::Anchor(const Member& member) {
  NodeId inner = member.node;
  for (const Branch branch : std::views::reverse(member.guard)) {
    if (branch.is_loop()) continue;
    const NodeId merge =
        LeaveConditional(inner, guards_.constructs()[branch.construct], kNoNode, kAllMerges);
    if (merge != kNoNode) inner = merge;
  }
}

void Linker::Undo() {
  for (const auto& [from, to] : added_) graph_.RemoveControlEdge(from, to);
}

const Member* Linker::Order(const Member& a, const Member& b) {
  if (!ShareGate(a, b)) {
    if (Link(a, b)) return &a;
    if (Link(b, a)) return &b;
  }
  if (dag_.Reaches(a.node, b.node)) return &a;
  if (dag_.Reaches(b.node, a.node)) return &b;
  for (const size_t tries : {size_t{0}, kFewMerges, kAllMerges}) {
    if (Detour(a.node, b.node, tries)) return &a;
    if (Detour(b.node, a.node, tries)) return &b;
  }
  return nullptr;
}

bool Linker::Link(const Member& a, const Member& b) {
  if (!std::ranges::all_of(b.starts, [&](NodeId start) { return IsSafe(a.end, start); })) {
    return Detour(a.node, b.node, kFewMerges);
  }
  const bool ends_itself = a.end == a.node;
  if (ends_itself && b.starts.size() == 1) return Wait(a.end, b.starts[0]);
  for (const NodeId start : b.starts) {
    if (dag_.Reaches(start, a.end) || (!ends_itself && IsOrReaches(start, a.node))) return false;
  }
  if (!ends_itself && !FinishBefore(a.node, a.end)) return false;
  return std::ranges::all_of(b.starts, [&](NodeId start) { return Wait(a.end, start); });
}

void Linker::EndGroup(const Member& last) {
  for (const auto& [from, round] : std::exchange(entries_, {})) {
    if (!Includes(last.guard, round)) AddEdge(from, guards_.constructs()[round.construct].enter);
  }
}

// Goes from `from` to the ends of the branches and loops that `to` is outside, then to `to`.
bool Linker::Detour(NodeId from, NodeId to, size_t tries) {
  if (dag_.Reaches(to, from)) return false;
  while (!IsSafe(from, to)) {
    NodeId end = kNoNode;
    for (const Branch branch : std::views::reverse(guards_.of(from))) {
      if (Includes(guards_.of(to), branch)) continue;
      end = branch.is_loop()
                ? LeaveLoop(from, branch.construct, to)
                : LeaveConditional(from, guards_.constructs()[branch.construct], to, tries);
      if (end != kNoNode) break;
    }
    if (end == kNoNode) return false;
    if (IsOrReaches(end, to)) return true;
    from = end;
  }
  return Wait(from, to);
}

// These two return a node that follows `from`, has a smaller guard and does not follow `to`; or
// `to` itself if that now follows `from`; or none.

NodeId Linker::LeaveConditional(NodeId from, const Construct& conditional, NodeId to,
                                size_t tries) {
  const auto& merges = conditional.ends;
  const auto position = [&](NodeId id) { return guards_.PositionOf(id); };
  const size_t first =
      std::ranges::upper_bound(merges, position(from), {}, position) - merges.begin();
  for (size_t i = 0; i < std::min(tries, merges.size()); ++i) {
    const NodeId merge = merges[(first + i) % merges.size()];
    if (IsSafe(merge, from) && !IsSafe(from, merge) &&
        (to == kNoNode || !dag_.Reaches(to, merge)) && FinishBefore(from, merge)) {
      return merge;
    }
  }
  return kNoNode;
}

NodeId Linker::LeaveLoop(NodeId from, uint32_t construct, NodeId to) {
  const Construct& loop = guards_.constructs()[construct];
  if (loop.nexts.empty() || loop.ends.empty() || loop.test == kNoNode) return kNoNode;
  const auto is_in = [&](NodeId id, Side side) {
    return Includes(guards_.of(id), Branch{construct, side});
  };
  const bool is_to_tail = is_in(to, Side::kTail);
  const NodeId exit = is_to_tail ? to : loop.ends.front();
  if (!is_to_tail && (is_in(to, Side::kRound) || !IsSafe(exit, from) || IsSafe(from, exit))) {
    return kNoNode;
  }
  if (dag_.Reaches(to, exit)) return kNoNode;
  if (dag_.Reaches(from, exit)) return exit;
  // Nothing needs the node, so the loop does not wait for it yet.
  const NodeId waiter = is_in(from, Side::kTail)   ? exit
                        : is_in(from, Side::kBody) ? loop.nexts.back()
                                                   : loop.test;
  const bool is_safe =
      IsSafe(from, waiter) ||
      (waiter == exit && !is_to_tail && guards_.of(from).size() == guards_.of(exit).size() + 2);
  return is_safe && AddEdge(from, waiter) && dag_.Reaches(from, exit) ? exit : kNoNode;
}

// A Merge need not depend on everything in its branches.
bool Linker::FinishBefore(NodeId from, NodeId merge) {
  if (dag_.Reaches(from, merge)) return true;
  const Guard outer = guards_.of(merge);
  const auto is_left = [&](Branch branch) { return !Includes(outer, branch); };
  auto left = guards_.of(from) | std::views::filter(is_left);
  if (std::ranges::distance(left) > 1 || std::ranges::any_of(left, &Branch::is_loop)) return false;
  // The side's StreamActive is what starts a StreamMerge.
  for (const NodeId before : graph_.control_inputs(merge)) {
    if (graph_.node(before).type == "StreamActive" && guards_.of(before) == guards_.of(from)) {
      return AddEdge(from, before);
    }
  }
  return AddEdge(from, merge);
}

// The edge must be safe.
bool Linker::Wait(NodeId from, NodeId to) {
  const auto rank = [&](Branch loop) { return guards_.constructs()[loop.construct].rank; };
  std::optional<Branch> entered;
  for (const Branch branch : guards_.of(to)) {
    if (branch.side != Side::kRound || Includes(guards_.of(from), branch)) continue;
    if (!entered || rank(branch) < rank(*entered)) entered = branch;
  }
  if (!entered) return AddEdge(from, to);
  const Construct& loop = guards_.constructs()[entered->construct];
  if (loop.enter == kNoNode || loop.nexts.empty()) return AddEdge(from, to);
  if (dag_.Reaches(to, from)) return false;
  const bool can_enter = IsSafe(from, loop.enter);
  // In dataflow, only an Enter leads into a frame.
  if (graph_.node(loop.merge).type != "StreamMerge") {
    return can_enter && AddEdge(from, loop.enter) &&
           (IsOrReaches(loop.enter, to) || Wait(loop.merge, to));
  }
  // The stand-ins show a deadlock only if the loop waits for the node.
  if (!IsOrReaches(to, loop.nexts.back()) && !(can_enter && AddEdge(from, loop.enter))) {
    return false;
  }
  if (can_enter) entries_.emplace_back(from, *entered);
  return AddEdge(from, to);
}

// Returns false if the edge would close a cycle.
bool Linker::AddEdge(NodeId from, NodeId to) {
  const auto reads_it = [&](const Input& input) { return input.source.node == from; };
  if (from == to || graph_.HasControlEdge(from, to)) return true;
  if (std::ranges::any_of(graph_.node(to).inputs, reads_it) && !IsLoopBack(graph_.node(from))) {
    return true;
  }
  if (!dag_.TryAddControlEdge(from, to)) return false;
  added_.emplace_back(from, to);
  return true;
}

}  // namespace graphport::parallel_group
