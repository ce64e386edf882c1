#include "graphport/tools/inspect/view/collapse.h"

#include <algorithm>
#include <numeric>
#include <tuple>
#include <utility>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "graphport/tools/inspect/view/captions.h"
#include "graphport/tools/inspect/view/grouping.h"

namespace graphport::view {
namespace {

// Graphviz's time grows with the number of ranks that the arrows cross.
size_t RanksCrossed(const Picture& picture) {
  const auto ends = [&](const Arrow& arrow) {
    const bool goes_down = picture.boxes[arrow.from].place <= picture.boxes[arrow.to].place;
    return goes_down ? std::pair(arrow.from, arrow.to) : std::pair(arrow.to, arrow.from);
  };
  std::vector<std::pair<BoxId, BoxId>> links(picture.arrows.size());
  std::ranges::transform(picture.arrows, links.begin(), ends);
  std::ranges::stable_sort(links, {}, [&](auto link) { return picture.boxes[link.second].place; });
  std::vector<size_t> ranks(picture.boxes.size());
  std::vector<size_t> degrees(picture.boxes.size());
  for (const auto& [upper, lower] : links) {
    ranks[lower] = std::max(ranks[lower], ranks[upper] + 1);
    ++degrees[upper];
    ++degrees[lower];
  }
  size_t total = 0;
  for (const auto& [upper, lower] : links) {
    // A box with one arrow moves next to its neighbour.
    total += degrees[upper] == 1 ? 1 : ranks[lower] - std::min(ranks[lower], ranks[upper]);
  }
  return total;
}

bool Fits(const Picture& picture, size_t max_boxes) {
  constexpr size_t kArrowsPerBox = 3;
  constexpr size_t kBoxesPerRankOfEachArrow = 20;
  const size_t limit = std::min<size_t>(max_boxes, UINT32_MAX);
  return picture.boxes.size() <= limit && picture.arrows.size() <= limit * kArrowsPerBox &&
         RanksCrossed(picture) <= limit * std::max(limit / kBoxesPerRankOfEachArrow, size_t{10});
}

// The most frequent first.
template <typename Key>
std::vector<std::pair<std::string_view, size_t>> Tally(const Picture& picture,
                                                       const std::vector<BoxId>& members, Key key) {
  absl::btree_map<std::string_view, size_t> counts;
  for (const BoxId id : members) ++counts[picture.boxes[id].*key];
  counts.erase("");
  std::vector<std::pair<std::string_view, size_t>> tally(counts.begin(), counts.end());
  std::ranges::stable_sort(tally, std::greater(), [](const auto& entry) { return entry.second; });
  return tally;
}

std::string Commonest(std::vector<std::pair<std::string_view, size_t>> tally) {
  constexpr size_t kMostShown = 3;
  const bool has_more = tally.size() > kMostShown;
  if (has_more) tally.resize(kMostShown);
  const auto add = [](std::string* out, const auto& entry) {
    absl::StrAppend(out, entry.second, " ", entry.first);
  };
  return absl::StrJoin(tally, ", ", add) + (has_more ? ", …" : "");
}

Box Summarise(const Picture& picture, const Group& group, bool lists_keys) {
  const Box& first = picture.boxes[group.members.front()];
  if (group.members.size() == 1) return first;
  const std::string count = Counted(group.members.size(), "node");
  Box box{.kind = BoxKind::kGroup,
          .title = group.is_whole_scope ? group.scope : count,

          .cluster = group.cluster,
          .place = first.place};
  if (!group.is_whole_scope) box.name = first.name;
  box.details = {group.is_whole_scope ? count : "to " + picture.boxes[group.members.back()].name};
  box.details.push_back(Commonest(Tally(picture, group.members, &Box::title)));
  const auto keys = Tally(picture, group.members, &Box::color_key);
  if (lists_keys && !keys.empty()) {
    box.color_key = keys.front().first;
    box.details.push_back(Commonest(keys));
  }
  size_t problems = 0;
  for (const BoxId id : group.members) {
    box.is_named |= picture.boxes[id].is_named;
    problems += picture.boxes[id].problems.size();
  }
  if (problems != 0) box.problems = {Counted(problems, "problem")};
  return box;
}

// Arrows of one kind between two boxes become one, which counts their distinct sources.
void Merge(Picture& picture, const std::vector<Group>& groups) {
  std::vector<BoxId> group_of(picture.boxes.size());
  std::vector<Box> boxes;
  boxes.reserve(groups.size());
  for (const Group& group : groups) {
    for (const BoxId id : group.members) group_of[id] = boxes.size();
    boxes.push_back(Summarise(picture, group, picture.color != ColorBy::kType));
  }
  std::vector<Arrow> arrows;
  absl::flat_hash_map<std::tuple<BoxId, BoxId, ArrowKind>, size_t> merged;
  absl::flat_hash_set<std::tuple<size_t, BoxId, int32_t>> sources;
  for (const Arrow& arrow : picture.arrows) {
    const BoxId from = group_of[arrow.from];
    const BoxId to = group_of[arrow.to];
    if (from == to) continue;
    const auto [entry, is_new] = merged.try_emplace({from, to, arrow.kind}, arrows.size());
    if (is_new) {
      Arrow& first = arrows.emplace_back(arrow);
      first.from = from;
      first.to = to;
      first.is_main = to == from + 1;
      if (boxes[from].kind == BoxKind::kGroup) first.output = -1;
    }
    if (sources.emplace(entry->second, arrow.from, arrow.output).second && !is_new)
      ++arrows[entry->second].count;
  }
  picture.boxes = std::move(boxes);
  picture.arrows = std::move(arrows);
}

// A mask or shape that every layer reads would bury the picture in long arrows. Beyond the nearest
// ones, its readers name it instead, unless nothing else leads to them.
void NameHubsInReaders(Picture& picture) {
  constexpr size_t kMostArrowsOut = 4;
  constexpr size_t kNearest = 2;
  std::vector<size_t> arrows_out(picture.boxes.size());
  std::vector<size_t> arrows_in(picture.boxes.size());
  for (const Arrow& arrow : picture.arrows) {
    ++arrows_out[arrow.from];
    ++arrows_in[arrow.to];
  }
  std::ranges::stable_sort(picture.arrows, {},
                           [](const Arrow& arrow) { return std::pair(arrow.from, arrow.to); });
  std::vector<size_t> drawn(picture.boxes.size());
  std::vector<std::vector<std::string_view>> hubs_of(picture.boxes.size());
  std::erase_if(picture.arrows, [&](const Arrow& arrow) {
    if (arrow.kind != ArrowKind::kData || arrows_out[arrow.from] <= kMostArrowsOut ||
        ++drawn[arrow.from] <= kNearest || arrows_in[arrow.to] == 1) {
      return false;
    }
    --arrows_in[arrow.to];
    const Box& hub = picture.boxes[arrow.from];
    hubs_of[arrow.to].push_back(hub.name.empty() ? hub.title : hub.name);
    return true;
  });
  for (BoxId id = 0; id < hubs_of.size(); ++id) {
    if (hubs_of[id].empty()) continue;
    const size_t others = hubs_of[id].size() - 1;
    picture.boxes[id].details.push_back(absl::StrCat(
        "also reads ", hubs_of[id].front(), others == 0 ? "" : " and " + Counted(others, "other")));
  }
}

// Each box keeps its heaviest arrows in, and of equal ones the shortest.
void KeepHeaviestArrows(Picture& picture, size_t per_box) {
  std::ranges::stable_sort(picture.arrows, {}, [](const Arrow& arrow) {
    return std::tuple(arrow.to, SIZE_MAX - arrow.count, arrow.to - arrow.from);
  });
  std::vector<size_t> kept(picture.boxes.size());
  std::erase_if(picture.arrows, [&](const Arrow& arrow) { return ++kept[arrow.to] > per_box; });
}

}  // namespace

void Collapse(Picture& picture, size_t max_boxes) {
  if (Fits(picture, max_boxes)) return;
  const size_t box_count = picture.boxes.size();
  Merge(picture, FindGroups(picture, std::max<size_t>(max_boxes / 2, 1)));
  if (picture.boxes.size() != box_count) {
    picture.notes.push_back(absl::StrCat(Counted(box_count, "node"), " collapsed to ",
                                         picture.boxes.size(),
                                         "; select a part, or raise --max-nodes"));
  }
  NameHubsInReaders(picture);
  const size_t arrow_count = picture.arrows.size();
  for (size_t per_box = 4; per_box > 0 && !Fits(picture, max_boxes / 2 + 1); per_box /= 2)
    KeepHeaviestArrows(picture, per_box);
  if (picture.arrows.size() != arrow_count) {
    picture.notes.push_back(absl::StrCat("only the heaviest ", picture.arrows.size(), " of ",
                                         arrow_count, " arrows are drawn"));
  }
}

}  // namespace graphport::view
