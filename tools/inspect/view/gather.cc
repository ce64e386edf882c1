#include "graphport/tools/inspect/view/gather.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "graphport/ir/boundary.h"
#include "graphport/ir/order.h"
#include "graphport/tools/inspect/selection_names.h"
#include "graphport/tools/inspect/view/captions.h"
#include "graphport/tools/inspect/view/colors.h"
#include "graphport/tools/inspect/view/removed_nodes.h"

namespace graphport::view {
namespace {

constexpr size_t kMostOutsideReaders = 3;  // Of one node.

struct Place {
  const Graph* graph;
  NodeId id;

  const Node& node() const { return graph->node(id); }
  std::pair<GraphId, NodeId> key() const { return {graph->id(), id}; }
};

class Gatherer {
 public:
  explicit Gatherer(const Subject& subject)
      : subject_(subject),
        model_(subject.model),
        top_(model_.graph(subject.part.graph)),
        keys_(model_, subject.options.color, subject.diff),
        named_(subject.part.named_nodes.begin(), subject.part.named_nodes.end()),
        is_drawn_(model_.id_limit()) {}

  Picture Run() && {
    if (subject_.diff == nullptr) picture_.color = subject_.options.color;
    IndexRemarks();
    picture_.clusters.push_back({.title = std::string(top_.header().name)});
    AddGraph(top_, kTopCluster, 0);
    if (subject_.is_whole && &top_ == &model_.root()) AddUnownedGraphs();
    for (const Place& place : drawn_) AddArrowsInto(place);
    for (const Place& place : drawn_) {
      if (place.graph == &top_ && !subject_.is_whole) AddOutsideReaders(place.id);
    }
    if (subject_.diff != nullptr) {
      const auto box_of = [&](NodePlace now) { return BoxOf({&model_.graph(now.graph), now.id}); };
      AddRemovedNodes(*subject_.options.earlier, *subject_.diff, box_of,
                      subject_.is_whole && &top_ == &model_.root(), picture_);
    }
    if (keys_.are_shown() &&
        std::ranges::all_of(picture_.boxes, &std::string::empty, &Box::color_key)) {
      picture_.notes.emplace_back(picture_.color == ColorBy::kGroup
                                      ? "no node is in a group"
                                      : "no node has a stream of its own");
    }
    return std::move(picture_);
  }

 private:
  void IndexRemarks() {
    if (const Findings* const findings = subject_.options.findings;
        findings && !findings->empty()) {
      for (const Finding& finding : *findings)
        problems_[{finding.graph, finding.node}].push_back(finding.message);
      picture_.notes.push_back(absl::StrCat("the model has ", Counted(findings->size(), "problem"),
                                            ", which graphport check lists"));
    }
    if (subject_.diff == nullptr) return;
    for (const NodeDiff& change : subject_.diff->nodes) {
      if (change.after) changes_[{change.after->graph, change.after->id}] = &change;
    }
  }

  bool IsKept(Place place) const {
    return place.graph != &top_ || subject_.is_whole || subject_.part.is_kept[IndexOf(place.id)];
  }
  bool IsNamed(Place place) const { return place.graph == &top_ && named_.contains(place.id); }

  std::vector<std::string> ProblemsOf(Place place) const {
    if (problems_.empty()) return {};
    const auto found =
        problems_.find({std::string(place.graph->header().name), LabelOf(*place.graph, place.id)});
    return found != problems_.end() ? found->second : std::vector<std::string>();
  }

  // A constant has a box only if there is more to show of it than who reads it.
  bool IsFolded(Place place) const {
    const Node& node = place.node();
    const bool is_default = node.role == Role::kInput && node.attributes.Has(kValue);
    if (!HoldsConstant(node) && !is_default) return false;
    const auto change = changes_.find(place.key());
    return IsKept(place) && !IsNamed(place) && std::ranges::any_of(node.outputs, &Output::used) &&
           place.graph->control_inputs(place.id).empty() &&
           place.graph->control_outputs(place.id).empty() && ProblemsOf(place).empty() &&
           (change == changes_.end() || change->second->status == DiffStatus::kAdded);
  }

  // Follows captures outwards, as far as the picture goes.
  std::pair<const Graph*, ValueId> OriginOf(const Graph* graph, ValueId value) const {
    while (graph != &top_ && graph->node(value.node).role == Role::kCapture &&
           model_.contains(graph->owner_graph())) {
      const Graph& outer = model_.graph(graph->owner_graph());
      const absl::Span<const Input> slots = outer.node(graph->owner_node()).inputs;
      const auto slot = static_cast<size_t>(
          graph->node(value.node).attributes.Get<int64_t>(kParentIndex).value_or(-1));
      if (slot >= slots.size() || !slots[slot].source) break;
      graph = &outer;
      value = slots[slot].source;
    }
    return {graph, value};
  }

  BoxId AddBox(Box box) {
    if (box.place == 0) box.place = picture_.boxes.size() + 1;
    picture_.boxes.push_back(std::move(box));
    return static_cast<BoxId>(picture_.boxes.size() - 1);
  }

  BoxId BoxOf(Place place) const {
    const auto found = boxes_.find(place.key());
    return found != boxes_.end() ? found->second : kNoBox;
  }

  BoxId AddNode(Place place, ClusterId cluster) {
    Box box = BoxFor(*place.graph, place.id);
    box.cluster = cluster;
    box.is_named = IsNamed(place);
    box.problems = ProblemsOf(place);
    box.color_key = keys_.Of(*place.graph, place.id);
    if (keys_.are_shown() && !box.color_key.empty()) box.details.push_back(box.color_key);
    if (const auto change = changes_.find(place.key()); change != changes_.end())
      DescribeChange(*change->second, box.details);
    drawn_.push_back(place);
    return boxes_[place.key()] = AddBox(std::move(box));
  }

  // Returns the boxes that give the graph's results, or else its last one.
  std::vector<BoxId> AddGraph(const Graph& graph, ClusterId cluster, int depth) {
    is_drawn_[IndexOf(graph.id())] = true;
    std::vector<BoxId> exits;
    BoxId last = kNoBox;
    for (const NodeId id : TopologicalOrder(graph).nodes) {
      const Place place{&graph, id};
      const Node& node = place.node();
      const auto is_kept = [&](const Input& input) {
        return input.source && IsKept({&graph, input.source.node});
      };
      const bool is_reached_exit =
          IsGraphExit(node) && (IsNamed(place) || std::ranges::any_of(node.inputs, is_kept));
      const bool is_passed_in = node.role == Role::kCapture && !node.outputs.empty() &&
                                OriginOf(&graph, {id, 0}).first != &graph;
      if (!(IsKept(place) || is_reached_exit) || is_passed_in || IsFolded(place)) continue;
      if (node.role == Role::kOutput && node.family() == Family::kOnnx) {
        AddOnnxResults(place, cluster, exits);
        continue;
      }
      const std::vector<BoxId> inner_exits = AddSubgraphs(place, cluster, depth);
      last = AddNode(place, cluster);
      for (const BoxId exit : inner_exits)
        picture_.arrows.push_back({.from = exit, .to = last, .kind = ArrowKind::kSubgraph});
      if (IsGraphExit(node)) exits.push_back(last);
    }
    if (exits.empty() && last != kNoBox) exits.push_back(last);
    return exits;
  }

  void AddOnnxResults(Place list, ClusterId cluster, std::vector<BoxId>& exits) {
    const absl::Span<const Input> slots = list.node().inputs;
    for (uint32_t i = 0; i < slots.size(); ++i) {
      const ValueId source = slots[i].source;
      if (source && !IsKept({list.graph, source.node})) continue;
      Box box{.kind = BoxKind::kTerminal,
              .title = "Output",
              .name = source && slots[i].name.empty() ? NameOfValue(*list.graph, source)
                                                      : std::string(slots[i].name),
              .cluster = cluster};
      if (!source) box.problems = {"nothing gives it"};
      exits.push_back(results_[{list.graph->id(), i}] = AddBox(std::move(box)));
    }
    drawn_.push_back(list);
  }

  std::vector<BoxId> AddSubgraphs(Place owner, ClusterId parent, int depth) {
    std::vector<BoxId> exits;
    const absl::Span<const Subgraph> subgraphs = owner.node().subgraphs;
    for (size_t i = 0; i < subgraphs.size() && depth < kMaxNesting; ++i) {
      if (!model_.contains(subgraphs[i].id) || is_drawn_[IndexOf(subgraphs[i].id)]) continue;
      const Graph& graph = model_.graph(subgraphs[i].id);
      const std::string label = LabelOf(*owner.graph, owner.id);
      picture_.clusters.push_back(
          {parent,
           absl::StrCat(graph.header().name, " (", label, ":", NameInOwner(owner.node(), i), ")"),
           label});
      const std::vector<BoxId> own = AddGraph(graph, picture_.clusters.size() - 1, depth + 1);
      exits.insert(exits.end(), own.begin(), own.end());
    }
    return exits;
  }

  void AddUnownedGraphs() {
    for (const GraphId id : model_.graphs()) {
      const Graph& graph = model_.graph(id);
      if (is_drawn_[IndexOf(id)] || graph.header().is_function || graph.owner_graph() != kNoGraph)
        continue;
      picture_.clusters.push_back({.title = absl::StrCat(graph.header().name, " (no owner)")});
      AddGraph(graph, picture_.clusters.size() - 1, 1);
    }
  }

  // What the selection left out gets a faint box beside `neighbour`.
  BoxId OwnOrOutsideBox(Place place, BoxId neighbour) {
    if (const BoxId box = BoxOf(place); box != kNoBox) return box;
    Box box = BoxFor(*place.graph, place.id);
    if (box.kind != BoxKind::kTerminal) box.kind = BoxKind::kOutside;
    box.place = picture_.boxes[neighbour].place;
    return boxes_[place.key()] = AddBox(std::move(box));
  }

  void AddDataArrow(const Graph& graph, ValueId value, const Type* expected, BoxId from, BoxId to) {
    const Node& producer = graph.node(value.node);
    picture_.arrows.push_back(
        {.from = from,
         .to = to,
         .type = ShownType(producer, graph.output(value).type, expected),
         .tensor = graph.output(value).name,
         .output = producer.outputs.size() > 1 ? static_cast<int32_t>(value.index) : -1,
         .closes_loop = IsLoopBack(producer)});
  }

  void AddArrowsInto(Place place) {
    const Node& node = place.node();
    const bool only_from_kept = IsGraphExit(node) && !IsKept(place);
    const BoxId own = BoxOf(place);
    for (uint32_t i = 0; i < node.operand_count(); ++i) {
      const Input& input = node.inputs[i];
      if (!input.source || (only_from_kept && !IsKept({place.graph, input.source.node}))) continue;
      const BoxId to = own != kNoBox ? own : results_.at({place.graph->id(), i});
      const auto [graph, value] = OriginOf(place.graph, input.source);
      if (IsFolded({graph, value.node})) {
        picture_.boxes[to].details.push_back(DescribeConstant(*graph, value.node));
      } else {
        AddDataArrow(*graph, value, input.type, OwnOrOutsideBox({graph, value.node}, to), to);
        picture_.arrows.back().is_main = i == 0;
      }
    }
    for (const NodeId from : place.graph->control_inputs(place.id)) {
      if (own == kNoBox || (only_from_kept && !IsKept({place.graph, from}))) continue;
      picture_.arrows.push_back({.from = OwnOrOutsideBox({place.graph, from}, own),
                                 .to = own,
                                 .kind = ArrowKind::kControl});
    }
  }

  void AddOutsideReaders(NodeId id) {
    if (!IsKept({&top_, id})) return;
    const BoxId from = BoxOf({&top_, id});
    absl::flat_hash_set<NodeId> readers;
    const auto shows = [&](NodeId reader) {
      if (IsKept({&top_, reader}) || IsGraphExit(top_.node(reader))) return false;
      return readers.insert(reader).second && readers.size() <= kMostOutsideReaders;
    };
    for (uint32_t i = 0; i < top_.node(id).outputs.size(); ++i) {
      for (const SlotId use : top_.uses({id, i})) {
        if (shows(use.node))
          AddDataArrow(top_, {id, i}, nullptr, from, OwnOrOutsideBox({&top_, use.node}, from));
      }
    }
    for (const NodeId to : top_.control_outputs(id)) {
      if (shows(to)) {
        picture_.arrows.push_back(
            {.from = from, .to = OwnOrOutsideBox({&top_, to}, from), .kind = ArrowKind::kControl});
      }
    }
    if (readers.size() <= kMostOutsideReaders) return;
    const BoxId rest = AddBox({.kind = BoxKind::kOutside,
                               .title = Counted(readers.size() - kMostOutsideReaders, "more node"),
                               .place = picture_.boxes[from].place});
    picture_.arrows.push_back({.from = from, .to = rest});
  }

  const Subject& subject_;
  const Model& model_;
  const Graph& top_;
  ColorKeys keys_;
  absl::flat_hash_set<NodeId> named_;
  std::vector<bool> is_drawn_;  // By graph id.
  Picture picture_;
  std::vector<Place> drawn_;
  absl::flat_hash_map<std::pair<GraphId, NodeId>, BoxId> boxes_;
  absl::flat_hash_map<std::pair<GraphId, uint32_t>, BoxId> results_;  // ONNX's, by slot.
  absl::flat_hash_map<std::pair<GraphId, NodeId>, const NodeDiff*> changes_;
  absl::flat_hash_map<std::pair<std::string, std::string>, std::vector<std::string>> problems_;
};

}  // namespace

Picture Gather(const Subject& subject) { return Gatherer(subject).Run(); }

}  // namespace graphport::view
