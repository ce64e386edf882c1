#include <algorithm>
#include <functional>
#include <set>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "graphport/tools/inspect/diff/matching.h"

namespace graphport::diffing {
namespace {

// The nodes of B that claim to come from a name.
class Heirs {
 public:
  Heirs(const Pairing& pairing, const Items& candidates) {
    const Outline& b = pairing.outline(kB);
    for (const Item item : candidates) {
      if (!pairing.is_open(kB, item)) continue;
      const Node& node = b.node(item);
      for (const std::string_view name : OriginsOf(node)) {
        of_type_.try_emplace({name, node.type}, item);
        of_any_type_.try_emplace(name, item);
      }
    }
    for (const Item item : candidates) {
      if (pairing.is_open(kB, item)) {
        AddWeakClaims(b.node(item), item);
      } else if (const Item partner = pairing.partner(kB, item); partner != kNoItem) {
        AddNewClaims(pairing.outline(kA).node(partner), b.node(item), item);
      }
    }
  }

  // An origin is the name in the user's graph, which a node that was made from others also records.
  Item Find(const Node& node) const {
    std::vector<std::string_view> names = OriginsOf(node);
    if (!node.name.empty()) names.insert(names.begin(), node.name);
    for (const std::string_view name : names) {
      if (const auto found = of_type_.find({name, node.type}); found != of_type_.end())
        return found->second;
      if (const auto found = of_any_type_.find(name); found != of_any_type_.end())
        return found->second;
    }
    for (const std::string_view name : names) {
      const auto found = weak_.find({name, node.type});
      if (found != weak_.end()) return found->second;
    }
    return kNoItem;
  }

 private:
  using NameAndType = std::pair<std::string_view, std::string_view>;

  // Its own name serves when B is the earlier model. A descriptor's origin is also copied to the
  // conversions that follow the node, so the types must agree.
  void AddWeakClaims(const Node& node, Item item) {
    weak_.try_emplace({node.name, node.type}, item);
    for (const Output& output : node.outputs) {
      if (output.type == nullptr) continue;
      if (const auto name = output.type->attributes.Get<std::string_view>("_datadump_origin_name"))
        weak_.try_emplace({*name, node.type}, item);
    }
  }

  // A node that keeps its name has absorbed only those that it did not record before.
  void AddNewClaims(const Node& before, const Node& after, Item item) {
    const std::vector<std::string_view> names = OriginsOf(after);
    if (names.empty()) return;
    const std::vector<std::string_view> earlier = OriginsOf(before);
    if (names == earlier) return;
    const absl::flat_hash_set<std::string_view> known(earlier.begin(), earlier.end());
    for (const std::string_view name : names) {
      if (name != before.name && !known.contains(name)) of_any_type_.try_emplace(name, item);
    }
  }

  absl::flat_hash_map<NameAndType, Item> of_type_;
  absl::flat_hash_map<std::string_view, Item> of_any_type_;
  absl::flat_hash_map<NameAndType, Item> weak_;
};

bool Reads(const Outline& outline, Item consumer, const Items& producers) {
  return std::ranges::any_of(outline.node(consumer).inputs, [&](const Input& input) {
    const Item source = outline.SourceOf(outline.graph(consumer), input.source).item;
    return std::ranges::count(producers, source) != 0;
  });
}

// The open nodes of A, by name.
class NameParts {
 public:
  NameParts(const Pairing& pairing, const Items& open) : pairing_(pairing) {
    for (const Item item : open) {
      const std::string_view name = pairing.outline(kA).node(item).name;
      if (!name.empty() && items_.try_emplace(name, item).second) sizes_.insert(name.size());
    }
  }

  // The nodes whose names make up `name`, each reading an earlier one. The longest part goes first.
  Items Split(std::string_view name) const {
    Items parts;
    while (!name.empty()) {
      const auto fits = [&](size_t size) {
        const auto found = items_.find(name.substr(0, size));
        return found != items_.end() && pairing_.is_open(kA, found->second) &&
               (parts.empty() || Reads(pairing_.outline(kA), found->second, parts));
      };
      const auto size = std::find_if(sizes_.lower_bound(name.size()), sizes_.end(), fits);
      if (size == sizes_.end()) return {};
      parts.push_back(items_.at(name.substr(0, *size)));
      name.remove_prefix(*size);
    }
    return parts;
  }

 private:
  const Pairing& pairing_;
  absl::flat_hash_map<std::string_view, Item> items_;
  std::set<size_t, std::greater<>> sizes_;
};

}  // namespace

void MatchByJoinedNames(Pairing& pairing, Both<Items>& open) {
  if (pairing.outline(kA).model().family() != Family::kGe || !pairing.KeepOpen(open)) return;
  const NameParts names(pairing, open[kA]);
  for (const Item item : open[kB]) {
    const Items parts = names.Split(pairing.outline(kB).node(item).name);
    if (parts.size() < 2) continue;
    for (const Item part : parts) pairing.Fuse(part, item);
  }
}

void MatchByOrigins(Pairing& pairing, const Items& open, const Items& candidates) {
  Items sources = open;
  std::erase_if(sources, [&](Item item) { return !pairing.is_open(kA, item); });
  if (sources.empty() || pairing.outline(kA).model().family() != Family::kGe) return;
  const Heirs heirs(pairing, candidates);
  Items found(sources.size());
  absl::flat_hash_map<Item, size_t> counts;
  for (size_t i = 0; i < sources.size(); ++i) {
    found[i] = heirs.Find(pairing.outline(kA).node(sources[i]));
    ++counts[found[i]];
  }
  for (size_t i = 0; i < sources.size(); ++i) {
    if (found[i] == kNoItem) continue;
    if (counts[found[i]] == 1 && pairing.is_open(kB, found[i])) {
      pairing.Pair(sources[i], found[i]);
    } else {
      pairing.Fuse(sources[i], found[i]);
    }
  }
}

}  // namespace graphport::diffing
