#include "graphport/passes/parallel_group/members.h"

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "graphport/ir/finding.h"
#include "graphport/ir/query/neighbours.h"
#include "graphport/passes/control_flow/stream_attributes.h"

namespace graphport::parallel_group {
namespace {

constexpr int32_t kNone = -1;

// Sums up all that a node reaches without entering a StreamMerge.
struct Region {
  const std::string_view* label = nullptr;
  const std::string_view* other_label = nullptr;
  int32_t join = kNone;    // The position of the last StreamMerge on its border.
  int32_t member = kNone;  // Any one in it.

  void AddLabel(const std::string_view* added) {
    if (added == nullptr) return;
    if (label == nullptr) label = added;
    if (*added != *label) other_label = added;
  }

  void Add(const Region& other) {
    AddLabel(other.label);
    AddLabel(other.other_label);
    join = std::max(join, other.join);
    member = std::max(member, other.member);
  }
};

template <typename List, typename Item>
void AddOnce(List& list, const Item& item) {
  if (std::ranges::find(list, item) == list.end()) list.push_back(item);
}

class BranchFinder {
 public:
  BranchFinder(const Graph& graph, absl::Span<const NodeId> sorted, std::vector<Member>& members)
      : graph_(graph), sorted_(sorted), members_(members), states_(graph.id_limit()) {
    for (size_t i = 0; i < members.size(); ++i) state(members[i].node).member = i;
    SumUpRegions();
  }

  // Notes the branch on each member in it.
  absl::Status Enter(NodeId stream_switch) {
    const Region& region = state(stream_switch).region;
    if (region.member == kNone) return absl::OkStatus();
    ABSL_RETURN_IF_ERROR(Check(stream_switch, region));
    std::vector<NodeId> pending = {stream_switch};
    while (!pending.empty()) {
      const NodeId id = pending.back();
      pending.pop_back();
      if (id != stream_switch && state(id).member != kNone) {
        ABSL_RETURN_IF_ERROR(
            Place(members_[state(id).member], stream_switch, sorted_[region.join]));
      }
      if (state(id).region.member == kNone) continue;
      const auto visit = [&](NodeId next) {
        if (state(next).is_merge) return;
        if (std::exchange(state(next).seen_from, stream_switch) != stream_switch) {
          pending.push_back(next);
        }
      };
      ForEachSuccessor(graph_, id, visit, BackEdges::kIgnore);
    }
    return absl::OkStatus();
  }

 private:
  struct State {
    Region region;
    int32_t member = kNone;
    NodeId seen_from = kNoNode;
    bool is_merge = false;
  };

  State& state(NodeId id) { return states_[IndexOf(id)]; }

  // One sweep serves all switches, however much their regions overlap.
  void SumUpRegions() {
    for (auto position = static_cast<int32_t>(sorted_.size()); position-- > 0;) {
      const NodeId id = sorted_[position];
      const Node& node = graph_.node(id);
      State& own = state(id);
      own.is_merge = OperatorType(node) == "StreamMerge";
      Region whole = {.join = position};
      if (!own.is_merge) {
        whole = own.region;
        const Attribute* const label = node.attributes.Find(streams::kLabel);
        if (label != nullptr) whole.AddLabel(std::get_if<std::string_view>(&label->value));
        if (own.member != kNone) whole.member = own.member;
      }
      const auto pass_up = [&](NodeId producer) { state(producer).region.Add(whole); };
      ForEachPredecessor(graph_, id, pass_up, BackEdges::kIgnore);
    }
  }

  absl::Status Check(NodeId stream_switch, const Region& region) const {
    if (region.join != kNone && region.other_label == nullptr) return absl::OkStatus();
    const std::string fault =
        region.join == kNone
            ? "ends in no StreamMerge"
            : absl::StrCat("has both the stream labels ", Quote(*region.label), " and ",
                           Quote(*region.other_label), "; nested conditionals cannot be ordered");
    return ErrorAt(graph_, stream_switch,
                   absl::StrCat("its branch holds the group member ",
                                Label(members_[region.member].node), ", but ", fault));
  }

  absl::Status Place(Member& member, NodeId stream_switch, NodeId join) const {
    if (member.gates.empty()) {
      member.end = join;
      member.starts.clear();
    } else if (member.end != join) {
      return ErrorAt(graph_, member.node,
                     absl::StrCat("this group member is in branches with different ends, ",
                                  Label(member.end), " and ", Label(join)));
    }
    const Node& node = graph_.node(stream_switch);
    const bool has_gate = !node.inputs.empty() && node.inputs[0].source;
    const ValueId gate = has_gate ? node.inputs[0].source : ValueId{stream_switch, 0};
    AddOnce(member.starts, CanWait(graph_.node(gate.node)) ? gate.node : stream_switch);
    AddOnce(member.gates, gate);
    return absl::OkStatus();
  }

  std::string Label(NodeId id) const { return Quote(LabelOf(graph_, id)); }

  const Graph& graph_;
  absl::Span<const NodeId> sorted_;
  std::vector<Member>& members_;
  std::vector<State> states_;
};

}  // namespace

absl::StatusOr<std::vector<Member>> DescribeMembers(const Graph& graph, const Guards& guards,
                                                    absl::Span<const NodeId> nodes) {
  std::vector<Member> members;
  members.reserve(nodes.size());
  for (const NodeId id : nodes) {
    if (!guards.IsKnown(id)) {
      return ErrorAt(graph, id,
                     absl::StrCat("this group member follows more than ", Guards::kMostBranches,
                                  " nested branches"));
    }
    members.emplace_back(id, guards.of(id));
  }
  const std::vector<NodeId> sorted = graph.nodes();
  std::vector<NodeId> switches;
  for (const NodeId id : sorted) {
    const Node& node = graph.node(id);
    if (streams::IsBranchSwitch(node) && !IsLoopSwitch(graph, node)) switches.push_back(id);
  }
  if (switches.empty()) return members;
  BranchFinder finder(graph, sorted, members);
  for (const NodeId id : switches) ABSL_RETURN_IF_ERROR(finder.Enter(id));
  return members;
}

}  // namespace graphport::parallel_group
