#include "graphport/passes/parallel_group/chain.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "graphport/ir/finding.h"

namespace graphport::parallel_group {
namespace {

bool AreExclusive(const Member& a, const Member& b) { return AreExclusive(a.guard, b.guard); }

// Whether each member that excludes `a` also excludes `b`.
bool RunsWhenever(const Member& a, const Member& b) {
  return std::ranges::all_of(
      a.guard, [&](Branch branch) { return branch.is_loop() || Includes(b.guard, branch); });
}

bool ShareBranch(const Member& a, const Member& b) {
  return std::ranges::any_of(
      a.guard, [&](Branch branch) { return !branch.is_loop() && Includes(b.guard, branch); });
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
      is_apart &= !ShareBranch(*other, witness);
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
  Chain(const Graph& graph, Linker& linker, std::string_view group)
      : graph_(graph), linker_(linker), group_(group) {}

  absl::Status Append(const Member& member) {
    // An input cannot wait, so the chain passes it by.
    if (!CanWait(graph_.node(member.node))) {
      input_ = &member;
      return absl::OkStatus();
    }
    if (input_ != nullptr) linker_.Link(*std::exchange(input_, nullptr), member);

    most_branches_ = std::max(most_branches_, member.guard.size());
    Witnesses witnesses(most_branches_);
    bool is_last = true;
    size_t place = members_.size();
    while (place > 0) {
      const Member& earlier = *members_[--place];
      if (AreExclusive(earlier, member)) continue;
      const Member* const first =
          witnesses.Cover(earlier) ? &earlier : linker_.Order(earlier, member);
      if (first == nullptr) return CannotOrder(earlier, member);
      is_last &= first == &earlier;
      if (first == &earlier && witnesses.Add(earlier, member)) break;
    }
    members_.push_back(&member);
    if (is_last) return absl::OkStatus();
    std::sort(members_.begin() + place, members_.end(),
              [&](const Member* a, const Member* b) { return linker_.IsBefore(*a, *b); });
    return absl::OkStatus();
  }

  void End() {
    if (!members_.empty()) linker_.EndGroup(*members_.back());
  }

 private:
  absl::Status CannotOrder(const Member& a, const Member& b) const {
    return ErrorAt(
        graph_, b.node,
        absl::StrCat("it cannot be ordered with ", Quote(LabelOf(graph_, a.node)), " in the group ",
                     Quote(group_),
                     ": neither one's branch or loop has an end that the other can wait for"));
  }

  const Graph& graph_;
  Linker& linker_;
  std::string_view group_;
  // Each runs before all later ones that it does not exclude.
  std::vector<const Member*> members_;
  const Member* input_ = nullptr;
  size_t most_branches_ = 0;
};

}  // namespace

absl::Status ChainMembers(const Graph& graph, Linker& linker, std::string_view group,
                          absl::Span<const Member* const> members) {
  Chain chain(graph, linker, group);
  for (const Member* member : members) ABSL_RETURN_IF_ERROR(chain.Append(*member));
  chain.End();
  return absl::OkStatus();
}

}  // namespace graphport::parallel_group
