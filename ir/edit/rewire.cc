#include "graphport/ir/edit/rewire.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "graphport/ir/edit/control_edges.h"
#include "graphport/ir/edit/edges.h"
#include "graphport/ir/finding.h"
#include "graphport/ir/query/adjacency.h"
#include "graphport/ir/query/dataflow.h"

namespace graphport {
namespace {

template <typename Key, typename Mapped>
using Pairs = std::vector<std::pair<Key, Mapped>>;

// The slots that `map` pairs up: of `keyed` by position, and of `mapped` by entry.
template <typename Key, typename Mapped>
absl::StatusOr<Pairs<Key, Mapped>> Resolve(const Graph& graph, NodeId keyed, NodeId mapped,
                                           SlotMap map) {
  Pairs<Key, Mapped> pairs;
  for (uint32_t i = 0; i < map.size(); ++i) {
    if (map[i] < 0) continue;
    pairs.emplace_back(Key{keyed, i}, Mapped{mapped, static_cast<uint32_t>(map[i])});
    ABSL_RETURN_IF_ERROR(CheckExists(graph, pairs.back().first));
    ABSL_RETURN_IF_ERROR(CheckExists(graph, pairs.back().second));
  }
  return pairs;
}

// A replacement that reads the original goes on doing so, instead of reading itself.
void MoveConsumers(Graph& graph, ValueId from, ValueId to) {
  for (const SlotId use : graph.uses(from)) {
    if (use.node != to.node) graph.Connect(to, use);
  }
  std::ranges::replace(graph.header().listed_outputs, from, to);
  graph.set_edited(true);
}

absl::Status CheckDistinct(const Graph& graph, NodeId first, NodeId second) {
  if (first != second) return absl::OkStatus();
  return ErrorAt(graph, first, "it cannot take over its own edges");
}

}  // namespace

absl::Status Isolate(Graph& graph, NodeId id, SlotMap inputs) {
  ABSL_ASSIGN_OR_RETURN(const auto pairs, (Resolve<ValueId, SlotId>(graph, id, id, inputs)));
  const std::vector<NodeId> predecessors = PredecessorsOf(graph, id);
  const std::vector<NodeId> successors = SuccessorsOf(graph, id);
  absl::flat_hash_set<std::pair<NodeId, NodeId>> joined;
  for (const auto& [value, slot] : pairs) {
    const ValueId source = graph.input(slot).source;
    if (!source) continue;
    for (const SlotId use : graph.uses(value)) joined.emplace(source.node, use.node);
    graph.ReplaceAllUses(value, source);
  }
  for (const NodeId before : predecessors) {
    for (const NodeId after : successors) {
      if (before != after && !joined.contains({before, after})) graph.AddControlEdge(before, after);
    }
  }
  DisconnectAll(graph, id);
  return absl::OkStatus();
}

absl::Status Bypass(Graph& graph, NodeId id) {
  if (graph.node(id).inputs.size() != 1 || graph.node(id).outputs.size() != 1) {
    return ErrorAt(graph, id, "only a node with one input and one output can be bypassed");
  }
  return Isolate(graph, id, {0});
}

absl::Status ReplaceDataEdges(Graph& graph, NodeId original, NodeId replacement, SlotMap inputs,
                              SlotMap outputs) {
  ABSL_RETURN_IF_ERROR(CheckDistinct(graph, original, replacement));
  ABSL_ASSIGN_OR_RETURN(const auto slots,
                        (Resolve<SlotId, SlotId>(graph, replacement, original, inputs)));
  ABSL_ASSIGN_OR_RETURN(const auto values,
                        (Resolve<ValueId, ValueId>(graph, replacement, original, outputs)));
  for (const auto& [to, from] : slots) ABSL_RETURN_IF_ERROR(CheckFree(graph, to));
  for (const auto& [to, from] : values) MoveConsumers(graph, from, to);
  // In two rounds, since several new slots may take one old edge.
  for (const auto& [to, from] : slots) {
    if (const ValueId source = graph.input(from).source) graph.Connect(source, to);
  }
  for (const auto& [to, from] : slots) graph.Disconnect(from);
  return absl::OkStatus();
}

absl::Status ReplaceEdges(Graph& graph, NodeId original, NodeId replacement, SlotMap inputs,
                          SlotMap outputs) {
  ABSL_RETURN_IF_ERROR(ReplaceDataEdges(graph, original, replacement, inputs, outputs));
  CopyControlInputs(graph, original, replacement);
  CopyControlOutputs(graph, original, replacement);
  return absl::OkStatus();
}

absl::Status MoveSuccessors(Graph& graph, NodeId from, NodeId to) {
  ABSL_RETURN_IF_ERROR(CheckDistinct(graph, from, to));
  const size_t count = graph.node(from).outputs.size();
  if (graph.node(to).outputs.size() != count) {
    return ErrorAt(graph, to,
                   absl::StrCat("it must have as many outputs as ", Quote(LabelOf(graph, from))));
  }
  for (uint32_t i = 0; i < count; ++i) MoveConsumers(graph, {from, i}, {to, i});
  MoveControlOutputs(graph, from, to);
  return absl::OkStatus();
}

absl::Status InsertBefore(Graph& graph, SlotId slot, NodeId inserted) {
  ABSL_RETURN_IF_ERROR(CheckDistinct(graph, slot.node, inserted));
  ABSL_RETURN_IF_ERROR(CheckDistinct(graph, ProducerOf(graph, slot), inserted));
  ABSL_RETURN_IF_ERROR(CheckExists(graph, ValueId{inserted, 0}));
  ABSL_RETURN_IF_ERROR(RetargetEdge(graph, slot, {inserted, 0}));
  graph.Connect({inserted, 0}, slot);
  return absl::OkStatus();
}

absl::Status InsertAfter(Graph& graph, ValueId value, absl::Span<const SlotId> consumers,
                         NodeId inserted, uint32_t input, uint32_t output) {
  ABSL_RETURN_IF_ERROR(CheckDistinct(graph, value.node, inserted));
  ABSL_RETURN_IF_ERROR(CheckExists(graph, ValueId{inserted, output}));
  for (const SlotId slot : consumers) {
    ABSL_RETURN_IF_ERROR(CheckDistinct(graph, slot.node, inserted));
    ABSL_RETURN_IF_ERROR(CheckExists(graph, slot));
    if (graph.input(slot).source == value) continue;
    return ErrorAt(graph, slot.node, absl::StrCat("input ", slot.index, " reads another value"));
  }
  ABSL_RETURN_IF_ERROR(AddEdge(graph, value, {inserted, input}));
  for (const SlotId slot : consumers) graph.Connect({inserted, output}, slot);
  const Node& producer = graph.node(value.node);
  if (!IsSwitch(producer) && OperatorType(producer) != "SwitchN") {
    MoveControlOutputs(graph, value.node, inserted);
  }
  return absl::OkStatus();
}

}  // namespace graphport
