#include "graphport/tools/inspect/view/removed_nodes.h"

#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "graphport/ir/query/neighbours.h"
#include "graphport/tools/inspect/selection.h"
#include "graphport/tools/inspect/view/captions.h"
#include "graphport/tools/inspect/view/colors.h"

namespace graphport::view {
namespace {

using Place = std::pair<GraphId, NodeId>;  // In the earlier model.

struct Neighbour {
  Place place;
  bool is_producer;
};

std::vector<Neighbour> NeighboursOf(const Model& model, Place place) {
  const Graph& graph = model.graph(place.first);
  std::vector<Neighbour> neighbours;
  ForEachPredecessor(graph, place.second,
                     [&](NodeId id) { neighbours.push_back({{graph.id(), id}, true}); });
  ForEachSuccessor(graph, place.second,
                   [&](NodeId id) { neighbours.push_back({{graph.id(), id}, false}); });
  return neighbours;
}

class RemovedNodes {
 public:
  RemovedNodes(const Model& earlier, const DiffReport& diff,
               absl::FunctionRef<BoxId(NodePlace)> box_of, Picture& picture)
      : earlier_(earlier), diff_(diff), later_box_of_(box_of), picture_(picture) {}

  void Add(bool shows_all) {
    const std::vector<Place> removed = Find();
    for (const Place& place : removed) {
      for (const Neighbour& other : NeighboursOf(earlier_, place)) {
        const BoxId box = boxes_.contains(other.place) ? kNoBox : BoxOf(other.place);
        if (box != kNoBox && (shows_all || picture_.boxes[box].kind == BoxKind::kOperator))
          AddBeside(box, place);
      }
    }
    for (size_t next = 0; next < added_.size();) {
      const Place place = added_[next++];
      for (const Neighbour& other : NeighboursOf(earlier_, place))
        AddBeside(BoxOf(place), other.place);
    }
    for (const Place& place : shows_all ? removed : std::vector<Place>()) AddBeside(kNoBox, place);
    for (const Place& place : added_) AddArrows(place);
  }

 private:
  // Without constants and captures, which seldom have boxes.
  std::vector<Place> Find() {
    std::vector<Place> removed;
    size_t translated = 0;
    for (const NodeDiff& change : diff_.nodes) {
      if (change.status != DiffStatus::kRemoved) continue;
      const DiffNode& gone = change.before.front();
      if (gone.id == kNoNode) {
        ++translated;
        continue;
      }
      const Node& node = earlier_.graph(gone.graph).node(gone.id);
      if (HoldsConstant(node) || node.role == Role::kCapture) continue;
      boxes_[removed.emplace_back(gone.graph, gone.id)] = kNoBox;
    }
    if (translated != 0) {
      picture_.notes.push_back(absl::StrCat("not drawn: ", Counted(translated, "removed node"),
                                            " of the earlier model, which was converted"));
    }
    return removed;
  }

  BoxId BoxOf(Place place) const {
    if (const auto box = boxes_.find(place); box != boxes_.end()) return box->second;
    const NodePlace now = diff_.successors[IndexOf(place.first)][IndexOf(place.second)];
    return now.id == kNoNode ? kNoBox : later_box_of_(now);
  }

  // Does nothing unless the node is removed and has no box yet.
  void AddBeside(BoxId neighbour, Place place) {
    const auto entry = boxes_.find(place);
    if (entry == boxes_.end() || entry->second != kNoBox) return;
    Box box = BoxFor(earlier_.graph(place.first), place.second);
    box.color_key = KeyOf(DiffStatus::kRemoved);
    box.is_removed = true;
    box.place = neighbour != kNoBox ? picture_.boxes[neighbour].place : picture_.boxes.size() + 1;
    if (neighbour != kNoBox) box.cluster = picture_.boxes[neighbour].cluster;
    entry->second = picture_.boxes.size();
    picture_.boxes.push_back(std::move(box));
    added_.push_back(place);
  }

  void AddArrows(Place place) {
    const BoxId own = BoxOf(place);
    for (const auto& [other, is_producer] : NeighboursOf(earlier_, place)) {
      const BoxId box = BoxOf(other);
      if (box == kNoBox || (!is_producer && boxes_.contains(other))) continue;
      picture_.arrows.push_back({.from = is_producer ? box : own,
                                 .to = is_producer ? own : box,
                                 .kind = ArrowKind::kRemoved});
    }
  }

  const Model& earlier_;
  const DiffReport& diff_;
  absl::FunctionRef<BoxId(NodePlace)> later_box_of_;
  Picture& picture_;
  absl::flat_hash_map<Place, BoxId> boxes_;  // Of all removed nodes.
  std::vector<Place> added_;
};

}  // namespace

void AddRemovedNodes(const Model& earlier, const DiffReport& diff,
                     absl::FunctionRef<BoxId(NodePlace)> box_of, bool shows_all, Picture& picture) {
  RemovedNodes(earlier, diff, box_of, picture).Add(shows_all);
}

}  // namespace graphport::view
