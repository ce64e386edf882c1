#include "graphport/passes/control_flow/merge_to_stream_merge.h"

#include <vector>

#include "graphport/ir/query/dataflow.h"
#include "graphport/passes/control_flow/stream_attributes.h"
#include "graphport/passes/control_flow/stream_builder.h"
#include "graphport/passes/pass.h"

namespace graphport {
namespace streams {
namespace {

void LowerMerge(Graph& graph, NodeId id, const Attribute* no_group, Builder& builder) {
  const Node& merge = graph.node(id);
  if (merge.attributes.Has("mbatch-inserted-node")) {
    graph.SetAttribute(id, kLabel, merge.name);
  } else {
    graph.SetOperator(id, kGeDialect, "StreamMerge");
  }
  const Attribute* const group = merge.attributes.Find(kGroup);
  const Attribute* labels = nullptr;
  for (const Input& input : merge.inputs) {
    if (!input.source) continue;
    const Node& producer = graph.node(input.source.node);
    if (IsEnter(producer) || IsNextIteration(producer)) continue;
    if (labels == nullptr) labels = NewActiveLabels(graph.pool(), merge.name);
    const NodeId activator = builder.AddActivator(producer.name, "_StreamActive", labels,
                                                  group != nullptr ? group : no_group);
    graph.AddControlEdge(input.source.node, activator);
    graph.AddControlEdge(activator, id);
  }
}

absl::StatusOr<bool> LowerMerges(Graph& graph) {
  const std::vector<NodeId> nodes = graph.nodes();
  std::vector<NodeId> merges;
  size_t input_count = 0;
  for (const NodeId id : nodes) {
    if (!IsMerge(graph.node(id))) continue;
    merges.push_back(id);
    input_count += graph.node(id).inputs.size();
  }
  if (merges.empty()) return false;
  const Attribute* const no_group = NewAttribute(graph.pool(), kGroup, kNoGroup);
  Builder builder(graph, nodes, input_count);
  for (const NodeId id : merges) LowerMerge(graph, id, no_group, builder);
  return true;
}

}  // namespace
}  // namespace streams

absl::StatusOr<bool> MergeToStreamMerge(Model& model) {
  return ForEachGraph(model, streams::LowerMerges);
}

}  // namespace graphport
