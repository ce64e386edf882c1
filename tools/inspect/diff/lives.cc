#include "graphport/tools/inspect/diff/lives.h"

#include <algorithm>
#include <map>
#include <set>

#include "graphport/ir/finding.h"
#include "graphport/tools/inspect/diff/comparison.h"
#include "graphport/tools/inspect/node_filter.h"

namespace graphport::diffing {
namespace {

using Place = std::pair<GraphId, NodeId>;

struct ReportIndex {
  explicit ReportIndex(const DiffReport* report) {
    if (report == nullptr) return;
    for (const NodeDiff& node : report->nodes) {
      if (node.after) {
        in_b[{node.after->graph, node.after->id}] = &node;
      } else {
        removed[{node.before[0].graph, node.before[0].id}] = &node;
      }
    }
  }

  std::map<Place, const NodeDiff*> in_b;
  std::map<Place, const NodeDiff*> removed;
};

}  // namespace

Answer Biographer::AnswerOf(const Node& node) const {
  if (node.role == Role::kCapture) return Answer::kNone;
  if (node.name == word_ || std::ranges::count(node.outputs, word_, &Output::name) != 0)
    return Answer::kByName;
  if (std::ranges::count(OriginsOf(node), word_) != 0) return Answer::kByOrigin;
  return HasType(node, word_) ? Answer::kByType : Answer::kNone;
}

void Biographer::Observe(size_t stage, const Model& model, const DiffReport* report) {
  const ReportIndex index(report);
  std::set<Place> followed;
  std::map<std::string, size_t> ended;
  for (size_t i = 0; i < lives_.size(); ++i) {
    const NodePlace before = std::exchange(places_[i], {});
    // A translation has no successors, so its nodes are found again by name.
    if (before.id != kNoNode && report != nullptr && !report->successors.empty()) {
      const NodePlace after = report->successors[IndexOf(before.graph)][IndexOf(before.id)];
      places_[i] = after;
      const bool is_removed = after.id == kNoNode;
      const auto& events = is_removed ? index.removed : index.in_b;
      const NodePlace key = is_removed ? before : after;
      if (const auto event = events.find({key.graph, key.id}); event != events.end())
        lives_[i].events.push_back({stage, *event->second});
      followed.emplace(after.graph, after.id);
    }
    if (places_[i].id == kNoNode) ended.emplace(lives_[i].name, i);
  }

  for (const GraphId graph_id : model.graphs()) {
    const Graph& graph = model.graph(graph_id);
    for (const NodeId id : graph.nodes()) {
      const Answer answer = AnswerOf(graph.node(id));
      if (answer == Answer::kNone || answer > answer_) continue;
      if (answer < answer_) {
        answer_ = answer;
        lives_.clear();
        places_.clear();
        followed.clear();
        ended.clear();
      }
      if (followed.contains({graph_id, id})) continue;
      const DiffNode node{graph_id, id, graph_id == model.root().id() ? "" : NameOf(graph),
                          LabelOf(graph, id), std::string(graph.node(id).type)};
      // A stage that dumps a part of the graph hides a node only for a while.
      size_t life = lives_.size();
      if (const auto earlier = ended.extract(node.name)) {
        life = earlier.mapped();
      } else {
        lives_.push_back({node.name, node.type});
        places_.emplace_back();
      }
      places_[life] = {graph_id, id};
      const auto event = index.in_b.find({graph_id, id});
      lives_[life].events.push_back(
          {stage, event != index.in_b.end()
                      ? *event->second
                      : NodeDiff{.status = DiffStatus::kSame, .after = node}});
    }
  }
}

}  // namespace graphport::diffing
