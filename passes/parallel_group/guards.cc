#include "graphport/passes/parallel_group/guards.h"

#include <array>
#include <iterator>
#include <optional>
#include <string_view>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "graphport/ir/order.h"
#include "graphport/ir/query/dataflow.h"
#include "graphport/passes/control_flow/stream_attributes.h"

namespace graphport::parallel_group {
namespace {

bool HasOtherSide(Guard guard, Branch branch) {
  const Side other = branch.side == Side::kTrue ? Side::kFalse : Side::kTrue;
  return !branch.is_loop() && Includes(guard, Branch{branch.construct, other});
}

ValueId SourceOf(const Node& node, size_t slot) {
  return slot < node.inputs.size() ? node.inputs[slot].source : ValueId();
}

}  // namespace

bool AreExclusive(Guard a, Guard b) {
  return std::ranges::any_of(a, [&](Branch branch) { return HasOtherSide(b, branch); });
}

bool IsLoopSwitch(const Graph& graph, const Node& stream_switch) {
  if (stream_switch.attributes.Get<int64_t>(streams::kSwitchType) == streams::kLoopSwitchType) {
    return true;
  }
  // One that was made from the Switch of an invariant lacks the attribute.
  const ValueId cast = SourceOf(stream_switch, 0);
  const ValueId predicate = cast ? SourceOf(graph.node(cast.node), 0) : ValueId();
  return predicate && IsLoopCond(graph.node(predicate.node));
}

class Guards::Finder {
 public:
  Finder(const Graph& graph, Guards& guards)
      : graph_(graph), guards_(guards), flows_(graph.id_limit()) {}

  void Visit(NodeId id) {
    const Node& node = graph_.node(id);
    uint32_t set = kEmpty;
    for (const Input& input : node.inputs) {
      if (!input.source) continue;
      const Flow& flow = flows_[IndexOf(input.source.node)];
      if (flow.tail_of != kNone && input.source.index == 0) {
        guards_.constructs_[flow.tail_of].tail_starts.push_back(id);
      }
      set = Unite(set, SetOf(input.source));
    }
    for (const NodeId before : graph_.control_inputs(id)) {
      set = Unite(set, flows_[IndexOf(before)].done);
    }
    const std::string_view type = node.family() == Family::kGe ? OperatorType(node) : "";
    if (type.ends_with("Merge") && (type == "StreamMerge" || IsMerge(node))) set = Merge(id, set);
    if (type.ends_with("Exit") && IsExit(node)) set = Exit(id, set);
    guards_.states_[IndexOf(id)].own = set;

    Flow& flow = flows_[IndexOf(id)];
    flow.SetAll(set);
    if (type == "Identity") {
      flow.origin = OriginOf(SourceOf(node, 0));
    } else if (type.ends_with("Switch")) {
      if (IsSwitch(node)) Switch(id, set);
      if (streams::IsBranchSwitch(node)) StreamSwitch(id, set);
    } else if (type.ends_with("Enter") && IsEnter(node)) {
      flow.SetAll(With(set, {FrameOf(node), Side::kRound}));
    } else if (type == "LoopCond") {
      if (const auto loop = InnermostLoop(set)) guards_.constructs_[*loop].test = id;
    } else if (type.ends_with("NextIteration") && IsLoopBack(node)) {
      if (const auto loop = InnermostLoop(set)) guards_.constructs_[*loop].nexts.push_back(id);
      flow.outputs = {kEmpty, kEmpty};
    }
  }

 private:
  static constexpr uint32_t kNone = UINT32_MAX;

  // What a node hands to its successors.
  struct Flow {
    uint32_t done = kEmpty;             // Along control edges.
    std::array<uint32_t, 2> outputs{};  // The first, and all others.
    uint32_t tail_of = kNone;           // The loop that a Switch's first output leaves.
    ValueId origin;                     // The value of which its outputs are copies, if any.

    void SetAll(uint32_t set) { done = outputs[0] = outputs[1] = set; }
  };

  uint32_t SetOf(ValueId value) const {
    return flows_[IndexOf(value.node)].outputs[value.index == 0 ? 0 : 1];
  }

  ValueId OriginOf(ValueId value) const {
    if (!value) return value;
    const ValueId origin = flows_[IndexOf(value.node)].origin;
    return origin ? origin : value;
  }

  uint32_t Store(Set set) {
    if (set.empty()) return kEmpty;
    if (set.size() > kMostBranches) return kUnknown;
    guards_.sets_.push_back(std::move(set));
    return guards_.sets_.size() - 1;
  }

  uint32_t Extend(uint32_t set, Guard added) {
    if (set == kUnknown || Includes(guards_.sets_[set], added)) return set;
    Set both;
    std::ranges::set_union(guards_.sets_[set], added, std::back_inserter(both));
    return Store(std::move(both));
  }

  uint32_t With(uint32_t set, Branch branch) { return Extend(set, {branch}); }

  uint32_t Unite(uint32_t a, uint32_t b) {
    if (a == b || b == kEmpty || a == kUnknown) return a;
    if (a == kEmpty || b == kUnknown || Includes(guards_.sets_[b], guards_.sets_[a])) return b;
    return Extend(a, guards_.sets_[b]);
  }

  template <typename Key>
  uint32_t Number(absl::flat_hash_map<Key, uint32_t>& numbers, const Key& key) {
    const auto [place, is_new] = numbers.try_emplace(key, guards_.constructs_.size());
    if (is_new) guards_.constructs_.emplace_back();
    return place->second;
  }

  uint32_t FrameOf(const Node& enter) {
    const auto text = [&](std::string_view name) {
      return enter.attributes.Get<std::string_view>(name).value_or("");
    };
    return Number(frames_, {text("frame_name"), text("_batch_label")});
  }

  std::optional<uint32_t> InnermostLoop(uint32_t set) const {
    std::optional<uint32_t> loop;
    const auto rank = [&](uint32_t construct) { return guards_.constructs_[construct].rank; };
    for (const Branch branch : guards_.sets_[set]) {
      if (branch.is_loop() && (!loop || rank(branch.construct) > rank(*loop))) {
        loop = branch.construct;
      }
    }
    return loop;
  }

  void Switch(NodeId id, uint32_t set) {
    const Node& node = graph_.node(id);
    const ValueId predicate = OriginOf(SourceOf(node, 1));
    if (!predicate) return;
    Flow& flow = flows_[IndexOf(id)];
    flow.origin = OriginOf(SourceOf(node, 0));
    if (!IsLoopCond(graph_.node(predicate.node))) {
      const uint32_t conditional = Number(conditionals_, predicate);
      flow.outputs = {With(set, {conditional, Side::kFalse}),
                      With(set, {conditional, Side::kTrue})};
    } else if (const auto loop = InnermostLoop(SetOf(predicate))) {
      flow.outputs = {With(set, {*loop, Side::kTail}), With(set, {*loop, Side::kBody})};
      flow.tail_of = *loop;
    }
  }

  void StreamSwitch(NodeId id, uint32_t set) {
    const Node& node = graph_.node(id);
    const bool is_true = node.attributes.Get<bool>(streams::kTrueBranch) == true;
    Flow& flow = flows_[IndexOf(id)];
    if (!IsLoopSwitch(graph_, node)) {
      const ValueId gate = SourceOf(node, 0);
      const uint32_t conditional = Number(conditionals_, gate ? gate : ValueId{id, 0});
      flow.SetAll(With(set, {conditional, is_true ? Side::kTrue : Side::kFalse}));
    } else if (const auto loop = InnermostLoop(set)) {
      flow.SetAll(With(set, {*loop, is_true ? Side::kBody : Side::kTail}));
      if (!is_true) guards_.constructs_[*loop].tail_starts.push_back(id);
    }
  }

  uint32_t Exit(NodeId id, uint32_t set) {
    const auto loop = InnermostLoop(set);
    if (!loop) return set;
    guards_.constructs_[*loop].ends.push_back(id);
    return Without(set, [&](Branch branch) { return branch.construct == *loop; });
  }

  uint32_t Merge(NodeId id, uint32_t set) {
    const Node& node = graph_.node(id);
    for (const Input& input : node.inputs) {
      if (!input.source || !IsEnter(graph_.node(input.source.node))) continue;
      Construct& loop = guards_.constructs_[FrameOf(graph_.node(input.source.node))];
      if (loop.enter != kNoNode) return set;
      loop.enter = input.source.node;
      loop.merge = id;
      loop.rank = ++loop_count_;
      return set;
    }
    if (set == kUnknown) return set;
    const Guard guard = guards_.sets_[set];
    const auto is_joined = [&](Branch branch) { return HasOtherSide(guard, branch); };
    const auto is_on_all_inputs = [&](Branch branch) {
      return std::ranges::all_of(node.inputs, [&](const Input& input) {
        return !input.source || Includes(guards_.sets_[SetOf(input.source)], branch);
      });
    };
    // As in GE, a Merge that sees only one side still ends the innermost conditional.
    const bool is_one_sided = std::ranges::none_of(guard, is_joined);
    Branch innermost{.side = Side::kRound};
    for (const Branch branch : guard) innermost = branch.is_loop() ? innermost : branch;
    return Without(set, [&](Branch branch) {
      const bool ends = is_one_sided ? !branch.is_loop() && branch == innermost
                                     : is_joined(branch) && !is_on_all_inputs(branch);
      auto& merges = guards_.constructs_[branch.construct].ends;
      if (ends && (merges.empty() || merges.back() != id)) merges.push_back(id);
      return ends;
    });
  }

  template <typename Predicate>
  uint32_t Without(uint32_t set, Predicate is_dropped) {
    Set rest;
    std::ranges::remove_copy_if(guards_.sets_[set], std::back_inserter(rest), is_dropped);
    return Store(std::move(rest));
  }

  const Graph& graph_;
  Guards& guards_;
  std::vector<Flow> flows_;  // By node.
  absl::flat_hash_map<ValueId, uint32_t> conditionals_;
  absl::flat_hash_map<std::pair<std::string_view, std::string_view>, uint32_t> frames_;
  uint32_t loop_count_ = 0;
};

Guards::Guards(const Graph& graph, absl::Span<const NodeId> sorted) : states_(graph.id_limit()) {
  Finder finder(graph, *this);
  for (uint32_t position = 0; position < sorted.size(); ++position) {
    states_[IndexOf(sorted[position])].position = position;
    finder.Visit(sorted[position]);
  }
}

}  // namespace graphport::parallel_group
