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

}  // namespace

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
