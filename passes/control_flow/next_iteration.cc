#include "graphport/passes/control_flow/next_iteration.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "graphport/ir/finding.h"
#include "graphport/ir/query/dataflow.h"
#include "graphport/ir/query/neighbours.h"
#include "graphport/passes/control_flow/stream_attributes.h"
#include "graphport/passes/control_flow/stream_builder.h"
#include "graphport/passes/pass.h"

namespace graphport {
namespace streams {
namespace {

constexpr int kMostNodesBeforeExit = 2;

struct BackEdge {
  NodeId next;
  SlotId merge;
};

struct Frame {
  Frame(std::string_view name, std::string_view batch_label)
      : name(name), batch_label(batch_label) {}

  std::string_view name;
  std::string_view batch_label;
  absl::InlinedVector<NodeId, 4> enters;
  absl::InlinedVector<BackEdge, 2> back_edges;
  absl::InlinedVector<NodeId, 4> switches;
  NodeId condition = kNoNode;
};

absl::StatusOr<std::vector<Frame>> GroupEnters(const Graph& graph, absl::Span<const NodeId> nodes) {
  std::vector<Frame> frames;
  absl::flat_hash_map<std::pair<std::string_view, std::string_view>, size_t> places;
  for (const NodeId id : nodes) {
    const Node& node = graph.node(id);
    if (!IsEnter(node)) continue;
    const auto name = node.attributes.Get<std::string_view>("frame_name").value_or("");
    if (name.empty()) return ErrorAt(graph, id, "it has no frame_name, or an empty one");
    const auto batch_label = node.attributes.Get<std::string_view>("_batch_label").value_or("");
    const auto [place, is_new] = places.try_emplace({name, batch_label}, frames.size());
    if (is_new) frames.emplace_back(name, batch_label);
    frames[place->second].enters.push_back(id);
  }
  return frames;
}

// The first of the node's inputs whose producer satisfies `matches`.
SlotId FindInputFrom(const Graph& graph, NodeId id, bool (*matches)(const Node&)) {
  const absl::Span<const Input> inputs = graph.node(id).inputs;
  for (uint32_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i].source && matches(graph.node(inputs[i].source.node))) return {id, i};
  }
  return {};
}

class FrameFinder {
 public:
  explicit FrameFinder(const Graph& graph) : graph_(graph), frame_of_merge_(graph.id_limit()) {}

  // Finds the rest of the frame from its Enters.
  absl::Status Complete(Frame& frame) {
    merges_.clear();
    for (const NodeId enter : frame.enters) {
      ForEachSuccessor(graph_, enter, [&](NodeId id) {
        if (!IsMerge(graph_.node(id))) return;
        if (std::exchange(frame_of_merge_[IndexOf(id)], &frame) != &frame) merges_.push_back(id);
      });
    }
    for (const NodeId merge : merges_) {
      const SlotId slot = FindInputFrom(graph_, merge, IsNextIteration);
      if (!slot) return Error(frame, merge, "no NextIteration feeds this Merge");
      frame.back_edges.push_back({graph_.input(slot).source.node, slot});
      ABSL_RETURN_IF_ERROR(FindSwitches(frame, merge));
    }
    if (frame.condition != kNoNode) return absl::OkStatus();
    return Error(frame, frame.enters.front(), "no Merge feeds a Switch on a LoopCond");
  }

 private:
  absl::Status FindSwitches(Frame& frame, NodeId merge) const {
    const size_t former_count = frame.switches.size();
    NodeId other_switch = kNoNode;
    for (uint32_t i = 0; i < graph_.node(merge).outputs.size(); ++i) {
      for (const SlotId use : graph_.uses({merge, i})) {
        if (!IsSwitch(graph_.node(use.node))) continue;
        const SlotId predicate = FindInputFrom(graph_, use.node, IsLoopCond);
        if (!predicate) {
          other_switch = use.node;
          continue;
        }
        const NodeId condition = graph_.input(predicate).source.node;
        if (frame.condition != kNoNode && frame.condition != condition) {
          return Error(frame, condition,
                       "the loop already has the LoopCond " + Label(frame.condition));
        }
        frame.condition = condition;
        frame.switches.push_back(use.node);
      }
    }
    if (other_switch == kNoNode || frame.switches.size() > former_count) return absl::OkStatus();
    return Error(frame, merge, "no LoopCond feeds this Merge's Switch " + Label(other_switch));
  }

  std::string Label(NodeId id) const { return Quote(LabelOf(graph_, id)); }

  absl::Status Error(const Frame& frame, NodeId id, std::string_view message) const {
    const std::string batch =
        frame.batch_label.empty() ? "" : " of batch " + Quote(frame.batch_label);
    return ErrorAt(graph_, id, absl::StrCat("in frame ", Quote(frame.name), batch, ", ", message));
  }

  const Graph& graph_;
  std::vector<const Frame*> frame_of_merge_;
  std::vector<NodeId> merges_;
};

// The Exit that `id` is, or that a short unbranched chain leads to from it; or none.
NodeId FindExit(const Graph& graph, NodeId id) {
  for (int passed = 0; passed <= kMostNodesBeforeExit; ++passed) {
    const Node& node = graph.node(id);
    const auto is_connected = [](const Input& input) { return static_cast<bool>(input.source); };
    if (node.outputs.size() != 1 || std::ranges::count_if(node.inputs, is_connected) != 1) break;
    if (IsExit(node)) return id;
    const Output& output = node.outputs[0];
    if (!output.used() || output.first_use != output.last_use) break;
    if (!graph.control_outputs(id).empty()) break;
    id = output.first_use.node;
  }
  return kNoNode;
}

// A loop's group is its LoopCond's number. Graphs that were never numbered use its position.
std::vector<int64_t> ChooseGroups(const Graph& graph, absl::Span<const NodeId> nodes,
                                  const std::vector<Frame>& frames) {
  std::vector<int64_t> groups;
  groups.reserve(frames.size());
  for (const Frame& frame : frames) groups.push_back(graph.node(frame.condition).number);
  std::vector<int64_t> sorted = groups;
  std::ranges::sort(sorted);
  if (std::ranges::adjacent_find(sorted) == sorted.end()) return groups;
  std::vector<uint32_t> positions(graph.id_limit());
  for (uint32_t i = 0; i < nodes.size(); ++i) positions[IndexOf(nodes[i])] = i;
  for (size_t i = 0; i < frames.size(); ++i) groups[i] = positions[IndexOf(frames[i].condition)];
  return groups;
}

void MarkSwitch(Graph& graph, NodeId id, const Attribute* group, const Attribute* switch_type) {
  SetAttribute(graph, id, group);
  SetAttribute(graph, id, switch_type);
  for (uint32_t i = 0; i < graph.node(id).outputs.size(); ++i) {
    for (const SlotId use : graph.uses({id, i})) {
      const NodeId exit = FindExit(graph, use.node);
      if (exit != kNoNode) SetAttribute(graph, exit, group);
    }
  }
}

void CutBackEdges(Graph& graph, const Frame& frame, const Attribute* group, Builder& builder) {
  Pool& pool = graph.pool();
  const std::string_view label = graph.node(frame.condition).name;
  const Attribute* const labels = NewActiveLabels(pool, label);
  const NodeId first_round = builder.AddActivator(label, "_Enter_StreamActive", labels, group);
  const NodeId next_round = builder.AddActivator(label, "_Next_StreamActive", labels, group);
  const auto mark = [&](NodeId id, NodeId partner) {
    SetAttribute(graph, id, group);
    SetAttribute(graph, id, NewAttribute(pool, kNextIterationNode, graph.node(partner).name));
  };
  SetAttribute(graph, frame.condition, group);
  for (const NodeId enter : frame.enters) {
    SetAttribute(graph, enter, group);
    graph.AddControlEdge(enter, first_round);
  }
  for (const auto& [next, merge] : frame.back_edges) {
    graph.AddControlEdge(first_round, merge.node);
    graph.AddControlEdge(next, next_round);
    // The empty slot keeps its descriptor.
    graph.SetType(merge, graph.TypeOf(graph.input(merge)));
    graph.Disconnect(merge);
    mark(merge.node, next);
    mark(next, merge.node);
  }
}

absl::StatusOr<bool> LowerLoops(Graph& graph) {
  const std::vector<NodeId> nodes = graph.nodes();
  ABSL_ASSIGN_OR_RETURN(std::vector<Frame> frames, GroupEnters(graph, nodes));
  if (frames.empty()) return false;
  FrameFinder finder(graph);
  for (Frame& frame : frames) ABSL_RETURN_IF_ERROR(finder.Complete(frame));

  const std::vector<int64_t> groups = ChooseGroups(graph, nodes, frames);
  const Attribute* const switch_type = NewAttribute(graph.pool(), kSwitchType, kLoopSwitchType);
  Builder builder(graph, nodes, 2 * frames.size());
  for (size_t i = 0; i < frames.size(); ++i) {
    const Attribute* const group = NewAttribute(graph.pool(), kGroup, groups[i]);
    for (const NodeId id : frames[i].switches) MarkSwitch(graph, id, group, switch_type);
    CutBackEdges(graph, frames[i], group, builder);
  }
  return true;
}

}  // namespace
}  // namespace streams

absl::StatusOr<bool> NextIteration(Model& model) {
  return ForEachGraph(model, streams::LowerLoops);
}

}  // namespace graphport
