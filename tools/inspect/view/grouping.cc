#include "graphport/tools/inspect/view/grouping.h"

#include <algorithm>
#include <numeric>
#include <optional>
#include <string_view>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_map.h"

namespace graphport::view {
namespace {

using ScopeId = uint32_t;
using Partition = std::vector<std::vector<BoxId>>;

// The tree of name scopes, such as "encoder/layer0" or "encoder.0", with subgraphs as scopes too.
class Scopes {
 public:
  struct Scope {
    ScopeId parent = 0;
    size_t depth = 0;
    std::string_view path;
    ClusterId cluster = kTopCluster;        // Where a box for all of it is drawn.
    ClusterId inner_cluster = kTopCluster;  // Where a box for some of it is.
  };

  explicit Scopes(const Picture& picture) : scopes_(1), of_cluster_(picture.clusters.size()) {
    for (ClusterId id = 1; id < picture.clusters.size(); ++id) {
      const Cluster& cluster = picture.clusters[id];
      const ScopeId parent = Enter(cluster.parent, ScopeIn(cluster.owner_name));
      of_cluster_[id] = scopes_.size();
      scopes_.push_back({parent, scopes_[parent].depth + 1, cluster.title, cluster.parent, id});
    }
    of_box_.reserve(picture.boxes.size());
    for (const Box& box : picture.boxes)
      of_box_.push_back(
          Enter(box.cluster, box.module.empty() ? ScopeIn(box.name) : Path{box.module}));
    AdoptStrays(picture);
  }

  const Scope& operator[](ScopeId id) const { return scopes_[id]; }
  ScopeId Of(BoxId box) const { return of_box_[box]; }
  size_t count() const { return scopes_.size(); }
  size_t depth() const { return std::ranges::max(scopes_, {}, &Scope::depth).depth; }

  ScopeId AtMost(size_t depth, ScopeId id) const {
    while (scopes_[id].depth > depth) id = scopes_[id].parent;
    return id;
  }

  ScopeId Common(ScopeId a, ScopeId b) const {
    while (a != b) {
      ScopeId& deeper = scopes_[a].depth > scopes_[b].depth ? a : b;
      deeper = scopes_[deeper].parent;
    }
    return a;
  }

 private:
  struct Path {
    std::string_view text;
    char separator = '.';
  };

  static Path ScopeIn(std::string_view name) {
    const char separator = name.find('/') != std::string_view::npos ? '/' : '.';
    const size_t end = name.rfind(separator);
    return {name.substr(0, end != std::string_view::npos ? end : 0), separator};
  }

  // A node without a scope, such as one that a compiler inserted, joins the scope around it.
  void AdoptStrays(const Picture& picture) {
    std::vector<std::optional<ScopeId>> before(of_box_.size());
    std::vector<std::optional<ScopeId>> after(of_box_.size());
    const auto widen = [&](std::optional<ScopeId>& scope, BoxId neighbour) {
      scope = Common(scope.value_or(of_box_[neighbour]), of_box_[neighbour]);
    };
    for (const Arrow& arrow : picture.arrows) {
      widen(before[arrow.to], arrow.from);
      widen(after[arrow.from], arrow.to);
    }
    for (BoxId id = 0; id < of_box_.size(); ++id) {
      const ClusterId cluster = picture.boxes[id].cluster;
      const std::optional<ScopeId> above = before[id];
      const std::optional<ScopeId> below = after[id];
      if (of_box_[id] != of_cluster_[cluster] || !above || !below) continue;
      const ScopeId around = Common(*above, *below);
      if (scopes_[around].inner_cluster == cluster) of_box_[id] = around;
    }
  }

  ScopeId Enter(ClusterId cluster, Path whole) {
    constexpr size_t kMostLevels = 16;
    ScopeId scope = of_cluster_[cluster];
    std::string_view path;
    for (size_t level = 0; level < kMostLevels && path.size() < whole.text.size(); ++level) {
      path = whole.text.substr(0, whole.text.find(whole.separator, path.size() + 1));
      const auto [child, is_new] = children_.try_emplace({scope, path}, scopes_.size());
      if (is_new) scopes_.push_back({scope, scopes_[scope].depth + 1, path, cluster, cluster});
      scope = child->second;
    }
    return scope;
  }

  std::vector<Scope> scopes_;  // Each after its parent.
  std::vector<ScopeId> of_cluster_;
  std::vector<ScopeId> of_box_;
  absl::flat_hash_map<std::pair<ScopeId, std::string_view>, ScopeId> children_;
};

class Grouper {
 public:
  Grouper(const Picture& picture, size_t most)
      : picture_(picture), most_(most), scopes_(picture), order_(picture.boxes.size()) {
    std::iota(order_.begin(), order_.end(), 0);
    std::ranges::stable_sort(order_, {}, [&](BoxId id) { return picture.boxes[id].place; });
    // The inputs, outputs and named nodes stay visible, if they are few.
    const auto stands_out = [&](BoxId id) {
      const Box& box = picture.boxes[id];
      return box.is_named || (box.kind == BoxKind::kTerminal && box.cluster == kTopCluster);
    };
    if (static_cast<size_t>(std::ranges::count_if(order_, stands_out)) > most / 4) return;
    std::ranges::copy_if(order_, std::back_inserter(singles_), stands_out);
    std::erase_if(order_, stands_out);
    most_ -= singles_.size();
  }

  std::vector<Group> Run() const {
    std::vector<Group> groups = ByScope();
    groups.reserve(groups.size() + singles_.size());
    for (const BoxId id : singles_) groups.push_back({.members = {id}});
    std::ranges::stable_sort(
        groups, {}, [&](const Group& group) { return picture_.boxes[group.members[0]].place; });
    return groups;
  }

 private:
  enum class Loose : uint8_t { kApart, kJoined };

  std::vector<Group> ByScope() const {
    Partition best;
    size_t depth = 1;
    for (const size_t last = scopes_.depth() + 1; depth <= last; ++depth) {
      Partition level = AtDepth(depth, Loose::kApart);
      if (level.size() > most_) level = AtDepth(depth, Loose::kJoined);
      if (level.size() > most_) break;
      if (IsTelling(level) && level.size() > best.size()) best = std::move(level);
    }
    return Describe(best.empty() ? Runs(AtDepth(depth, Loose::kApart)) : best);
  }

  // A level at which one box holds much of the graph says little.
  bool IsTelling(const Partition& level) const {
    return std::ranges::all_of(level, [&](const std::vector<BoxId>& members) {
      return members.size() == 1 || members.size() * 3 <= order_.size();
    });
  }

  // A box is loose if it is in no scope of this depth. Those of one scope are joined until the next
  // scope of this depth begins.
  Partition AtDepth(size_t depth, Loose loose) const {
    Partition level;
    absl::flat_hash_map<std::pair<ScopeId, size_t>, size_t> group_of;
    size_t scopes_begun = 0;
    for (const BoxId id : order_) {
      const ScopeId scope = scopes_.AtMost(depth, scopes_.Of(id));
      const bool is_loose = scopes_[scope].depth < depth;
      const size_t stretch = loose == Loose::kApart ? id : scopes_begun;
      const auto [group, is_new] =
          group_of.try_emplace({scope, is_loose ? stretch : 0}, level.size());
      if (is_new) level.emplace_back();
      if (is_new && !is_loose) ++scopes_begun;
      level[group->second].push_back(id);
    }
    return level;
  }

  // For each unit, the arrows that pass between it and the one before.
  std::vector<int64_t> Crossings(const Partition& units) const {
    std::vector<size_t> unit_of(picture_.boxes.size(), SIZE_MAX);
    for (size_t i = 0; i < units.size(); ++i) {
      for (const BoxId id : units[i]) unit_of[id] = i;
    }
    std::vector<int64_t> crossings(units.size() + 1);
    for (const Arrow& arrow : picture_.arrows) {
      const auto [first, last] = std::minmax(unit_of[arrow.from], unit_of[arrow.to]);
      if (last == SIZE_MAX) continue;
      ++crossings[first + 1];
      --crossings[last + 1];
    }
    std::partial_sum(crossings.begin(), crossings.end(), crossings.begin());
    return crossings;
  }

  Partition Runs(const Partition& units) const {
    constexpr size_t kFewestRuns = 8;
    const size_t count = std::min({std::max(most_ / 6, kFewestRuns), most_, units.size()});
    const std::vector<int64_t> crossings = Crossings(units);
    const auto shared_depth = [&](size_t unit) {
      return scopes_[scopes_.Common(scopes_.Of(units[unit - 1][0]), scopes_.Of(units[unit][0]))]
          .depth;
    };
    Partition runs(count);
    size_t next = 0;
    for (size_t run = 0; run < count; ++run) {
      const size_t even = (run + 1) * units.size() / count;
      const size_t slack = run + 1 < count ? (units.size() / count - 1) / 2 : 0;
      const auto cost = [&](size_t cut) {
        return std::tuple(shared_depth(cut), crossings[cut],
                          std::max(cut, even) - std::min(cut, even));
      };
      size_t end = even;
      for (size_t cut = even - slack; slack != 0 && cut <= even + slack; ++cut) {
        if (cost(cut) < cost(end)) end = cut;
      }
      for (; next < end; ++next)
        runs[run].insert(runs[run].end(), units[next].begin(), units[next].end());
    }
    return runs;
  }

  std::vector<Group> Describe(const Partition& level) const {
    std::vector<size_t> sizes(scopes_.count());
    for (const BoxId id : order_) ++sizes[scopes_.Of(id)];
    for (ScopeId id = sizes.size() - 1; id != 0; --id) sizes[scopes_[id].parent] += sizes[id];
    std::vector<Group> groups;
    groups.reserve(level.size());
    for (const std::vector<BoxId>& members : level) {
      ScopeId common = scopes_.Of(members[0]);
      for (const BoxId id : members) common = scopes_.Common(common, scopes_.Of(id));
      const Scopes::Scope& scope = scopes_[common];
      const bool is_whole = common != 0 && sizes[common] == members.size();
      groups.push_back({members, std::string(scope.path), is_whole,
                        is_whole ? scope.cluster : scope.inner_cluster});
    }
    return groups;
  }

  const Picture& picture_;
  size_t most_;
  Scopes scopes_;
  std::vector<BoxId> order_;  // By place, without `singles_`.
  std::vector<BoxId> singles_;
};

}  // namespace

std::vector<Group> FindGroups(const Picture& picture, size_t most) {
  return Grouper(picture, most).Run();
}

}  // namespace graphport::view
