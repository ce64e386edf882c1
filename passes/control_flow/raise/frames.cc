#include "graphport/passes/control_flow/raise/frames.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "graphport/ir/finding.h"
#include "graphport/ir/order.h"
#include "graphport/ir/query/dataflow.h"
#include "graphport/ir/query/neighbours.h"

namespace graphport::control_flow {
namespace {

using FrameKey = std::pair<std::string_view, std::string_view>;

FrameKey FrameOf(const Node& enter) {
  return {enter.attributes.Get<std::string_view>("frame_name").value_or(""),
          enter.attributes.Get<std::string_view>("_batch_label").value_or("")};
}

}  // namespace

absl::StatusOr<std::vector<Step>> OrderByFrames(const Graph& graph) {
  const std::vector<NodeId> nodes = graph.nodes();
  std::vector<uint32_t> waiting(graph.id_limit());
  struct Frame {
    std::vector<NodeId> enters;
    size_t ready = 0;
  };
  absl::flat_hash_map<FrameKey, Frame> frames;
  for (const NodeId id : nodes) {
    ForEachSuccessor(
        graph, id, [&](NodeId after) { ++waiting[IndexOf(after)]; }, BackEdges::kIgnore);
    if (!IsEnter(graph.node(id))) continue;
    const FrameKey key = FrameOf(graph.node(id));
    if (key.first.empty()) return ErrorAt(graph, id, "it has no frame_name");
    frames[key].enters.push_back(id);
  }

  std::vector<Step> steps;
  steps.reserve(nodes.size());  // It grows while one of its steps is being read.
  const auto add = [&](NodeId id) {
    if (!IsEnter(graph.node(id))) return steps.push_back({id});
    Frame& frame = frames[FrameOf(graph.node(id))];
    if (++frame.ready == frame.enters.size()) steps.push_back({.enters = frame.enters});
  };
  const auto release = [&](NodeId id) {
    if (--waiting[IndexOf(id)] == 0) add(id);
  };
  for (const NodeId id : nodes) {
    if (waiting[IndexOf(id)] == 0) add(id);
  }
  for (size_t next = 0; next < steps.size(); ++next) {
    const Step& step = steps[next];
    if (step.node != kNoNode) ForEachSuccessor(graph, step.node, release, BackEdges::kIgnore);
    for (const NodeId enter : step.enters)
      ForEachSuccessor(graph, enter, release, BackEdges::kIgnore);
  }
  if (std::ranges::max(waiting) == 0) return steps;

  const Ordering ordering = TopologicalOrder(graph);
  if (!ordering.cycle.empty())
    return ErrorAt(graph, ordering.cycle.front(), DescribeCycle(graph, ordering.cycle));
  const auto late = std::ranges::find_if(ordering.nodes, [&](NodeId id) {
    return waiting[IndexOf(id)] != 0 && IsEnter(graph.node(id));
  });
  return ErrorAt(graph, *late, "it waits for a loop that cannot start before it does");
}

}  // namespace graphport::control_flow
