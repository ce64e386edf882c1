#include "graphport/passes/parallel_group/chain.h"

#include <algorithm>
#include <functional>
#include <utility>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "graphport/ir/finding.h"
#include "graphport/ir/order.h"

namespace graphport::parallel_group {
namespace {

template <typename Relation>
bool AnyBranches(const Member& a, const Member& b, Relation relation) {
  return std::ranges::find_first_of(a.branches, b.branches, relation) != a.branches.end();
}

bool ShareGate(const Member& a, const Member& b) {
  return AnyBranches(a, b, [](Branch x, Branch y) { return x.gate == y.gate; });
}

bool AreExclusive(const Member& a, const Member& b) {
  return AnyBranches(a, b, [](Branch x, Branch y) { return x.gate == y.gate && x.side != y.side; });
}

// Whether `a` runs whenever `b` does, so that `b` can wait for it directly.
bool RunsWhenever(const Member& a, const Member& b) {
  return std::ranges::all_of(a.branches, [&](Branch branch) {
    return std::ranges::find(b.branches, branch) != b.branches.end();
  });
}

// Members that are known to run before a new one. All earlier members that they do not exclude run
// before it too, which ends the search back along the chain after a step or two.
class Witnesses {
 public:
  explicit Witnesses(size_t most_branches) : most_branches_(most_branches) {}

  bool Cover(const Member& earlier) const {
    return std::ranges::any_of(members_,
                               [&](const Member* each) { return !AreExclusive(earlier, *each); });
  }

  // Returns whether they now cover every earlier member that `added` does not exclude.
  bool Add(const Member& witness, const Member& added) {
    if (RunsWhenever(witness, added)) return true;
    bool is_apart = true;
    for (const Member* other : members_) {
      if (RunsWhenever(*other, witness)) return false;
      is_apart &= !AnyBranches(*other, witness, std::equal_to());
    }
    members_.push_back(&witness);
    // To exclude witnesses with no branch in common, a member needs a branch for each.
    return is_apart && ++apart_count_ > most_branches_;
  }

 private:
  size_t most_branches_;
  size_t apart_count_ = 0;
  absl::InlinedVector<const Member*, 4> members_;
};

class Chain {
 public:
  Chain(const Graph& graph, GrowingDag& dag, std::string_view group)
      : graph_(graph), dag_(dag), group_(group) {}

  absl::Status Append(const Member& member) {
    // An input cannot wait, so the chain passes it by.
    if (!CanWait(graph_.node(member.node))) {
      input_ = &member;
      return absl::OkStatus();
    }
    if (input_ != nullptr) Link(*std::exchange(input_, nullptr), member);

    most_branches_ = std::max(most_branches_, member.branches.size());
    Witnesses witnesses(most_branches_);
    bool is_last = true;
    size_t place = members_.size();
    while (place > 0) {
      const Member& earlier = *members_[--place];
      if (AreExclusive(earlier, member)) continue;
      const Member* const first = witnesses.Cover(earlier) ? &earlier : Order(earlier, member);
      if (first == nullptr) return CannotOrder(earlier, member);
      is_last &= first == &earlier;
      if (first == &earlier && witnesses.Add(earlier, member)) break;
    }
    members_.push_back(&member);
    if (is_last) return absl::OkStatus();
    std::sort(members_.begin() + place, members_.end(),
              [&](const Member* a, const Member* b) { return dag_.IsBefore(a->node, b->node); });
    return absl::OkStatus();
  }

 private:
  // Returns the one that now runs first, or null.
  const Member* Order(const Member& a, const Member& b) {
    if (!ShareGate(a, b)) {
      if (Link(a, b)) return &a;
      if (Link(b, a)) return &b;
    }
    if (dag_.Reaches(a.node, b.node)) return &a;
    if (dag_.Reaches(b.node, a.node)) return &b;
    if (RunsWhenever(a, b) && AddEdge(a.node, b.node)) return &a;
    if (RunsWhenever(b, a) && AddEdge(b.node, a.node)) return &b;
    return nullptr;
  }

  // Puts all of `a`'s conditional before all of `b`'s, or adds nothing if that closes a cycle.
  bool Link(const Member& a, const Member& b) {
    if (a.branches.empty() && b.starts.size() == 1) return AddEdge(a.end, b.starts[0]);
    const bool ends_itself = a.end == a.node;
    for (const NodeId start : b.starts) {
      if (dag_.Reaches(start, a.end)) return false;
      if (!ends_itself && (start == a.node || dag_.Reaches(start, a.node))) return false;
    }
    // A branch's last StreamMerge need not depend on everything in the branch.
    if (!ends_itself && !dag_.Reaches(a.node, a.end) && !AddEdge(a.node, a.end)) return false;
    for (const NodeId start : b.starts) AddEdge(a.end, start);
    return true;
  }

  // Returns false if the edge would close a cycle.
  bool AddEdge(NodeId from, NodeId to) {
    const auto reads_it = [&](const Input& input) { return input.source.node == from; };
    if (from == to || graph_.HasControlEdge(from, to)) return true;
    if (std::ranges::any_of(graph_.node(to).inputs, reads_it) && !IsLoopBack(graph_.node(from))) {
      return true;
    }
    return dag_.TryAddControlEdge(from, to);
  }

  absl::Status CannotOrder(const Member& a, const Member& b) const {
    return ErrorAt(
        graph_, b.node,
        absl::StrCat("it cannot be ordered with ", Quote(LabelOf(graph_, a.node)), " in the group ",
                     Quote(group_), ": neither one's conditional can wait for the other's"));
  }

  const Graph& graph_;
  GrowingDag& dag_;
  std::string_view group_;
  // Each runs before all later ones that it does not exclude.
  std::vector<const Member*> members_;
  const Member* input_ = nullptr;
  size_t most_branches_ = 0;
};

}  // namespace

absl::Status ChainMembers(const Graph& graph, GrowingDag& dag, std::string_view group,
                          absl::Span<const Member* const> members) {
  Chain chain(graph, dag, group);
  for (const Member* member : members) ABSL_RETURN_IF_ERROR(chain.Append(*member));
  return absl::OkStatus();
}

}  // namespace graphport::parallel_group
