#include "graphport/ir/edit/slots.h"

#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "graphport/ir/boundary.h"
#include "graphport/ir/edit/descriptor_fields.h"
#include "graphport/ir/edit/descriptors.h"
#include "graphport/ir/edit/edges.h"
#include "graphport/ir/edit/port_names.h"
#include "graphport/ir/finding.h"
#include "graphport/ir/query/adjacency.h"
#include "graphport/ir/query/dataflow.h"
#include "graphport/ir/query/subgraphs.h"

namespace graphport {
namespace {

constexpr int kRemoved = -1;

// Where each slot goes. Those that stay keep their order.
struct Renumbering {
  std::vector<int> new_index;
  size_t count = 0;

  static Renumbering Removing(size_t old_count, absl::Span<const uint32_t> slots) {
    Renumbering result{std::vector<int>(old_count)};
    for (const uint32_t slot : slots) {
      if (slot < old_count) result.new_index[slot] = kRemoved;
    }
    for (int& index : result.new_index) {
      if (index != kRemoved) index = static_cast<int>(result.count++);
    }
    return result;
  }

  static Renumbering Inserting(size_t old_count, size_t position, size_t added) {
    Renumbering result{std::vector<int>(old_count), old_count + added};
    for (size_t i = 0; i < old_count; ++i) {
      result.new_index[i] = static_cast<int>(i < position ? i : i + added);
    }
    return result;
  }

  bool removes(size_t slot) const { return new_index[slot] == kRemoved; }
  uint32_t operator[](size_t slot) const { return static_cast<uint32_t>(new_index[slot]); }
};

std::vector<uint32_t> Range(size_t first, size_t end) {
  std::vector<uint32_t> slots(end - std::min(first, end));
  std::iota(slots.begin(), slots.end(), first);
  return slots;
}

const Type* NewSlotType(Graph& graph, NodeId id) {
  if (graph.node(id).family() != Family::kGe) return nullptr;
  return graph.pool().Intern({.element = ElementType::kFloat32, .shape = Shape(), .layout = "ND"});
}

// Closes the gaps that removed slots leave in the `index` of a GE subgraph's arguments.
void RenumberArguments(const Model& model, Graph& subgraph, const Renumbering& slots) {
  const Node& owner = *OwnerOf(model, subgraph);
  std::vector<std::pair<NodeId, int64_t>> arguments;
  std::vector<int64_t> gaps;
  bool follows_slots = true;
  for (const NodeId id : InputsOf(subgraph)) {
    const auto index = subgraph.node(id).attributes.Get<int64_t>("index");
    if (!index) continue;
    arguments.emplace_back(id, *index);
    const std::optional<uint32_t> slot = OwnerInputOf(model, subgraph, id);
    if (slot && slots.removes(*slot)) gaps.push_back(*index);
    follows_slots &= slot == OwnerInputForArgument(owner, *index);
  }
  // Then a slot leaves a gap even in a subgraph that does not take it.
  if (follows_slots) {
    gaps.clear();
    for (uint32_t slot = 0; slot < owner.inputs.size(); ++slot) {
      if (slots.removes(slot)) gaps.push_back(slot - SteeringInputCount(owner));
    }
  }
  for (const auto& [id, index] : arguments) {
    const int64_t below = std::ranges::lower_bound(gaps, index) - gaps.begin();
    if (below != 0) subgraph.SetAttribute(id, "index", index - below);
  }
}

void RebindInputs(Model& model, Graph& subgraph, const Renumbering& slots) {
  std::vector<std::pair<NodeId, uint32_t>> bound;
  for (const NodeId id : subgraph.nodes()) {
    if (const auto slot = OwnerInputOf(model, subgraph, id)) bound.emplace_back(id, *slot);
  }
  if (subgraph.header().family == Family::kGe) RenumberArguments(model, subgraph, slots);
  for (const auto& [id, slot] : bound) {
    if (slots.removes(slot)) {
      subgraph.EraseNode(id);
    } else if (subgraph.node(id).attributes.Has(kParentIndex)) {
      subgraph.SetAttribute(id, kParentIndex, int64_t{slots[slot]});
    }
  }
}

void MoveInput(Graph& graph, SlotId from, SlotId to) {
  if (from == to) return;
  const Input input = graph.input(from);
  if (input.source) RetargetEdge(graph, from, to).IgnoreError();  // `to` has been vacated.
  graph.SetType(to, input.type);
  graph.Rename(to, input.name);
  graph.SetType(from, nullptr);
  graph.Rename(from, "");
}

// An output's descriptor may name inputs whose memory it shares.
const Type* WithSharedInputs(Pool& pool, const Type* type, const Renumbering& slots) {
  constexpr std::string_view kSharedInputs = "ref_port_index";
  const auto stays = [&](int64_t slot) {
    return slot >= 0 && slot < std::ssize(slots.new_index) && !slots.removes(slot);
  };
  if (const std::optional<int64_t> reused = ReusedInputOf(*type)) {
    type = WithField(pool, *type, kReuseInput, stays(*reused) ? 1 : 0);
    type = WithField(pool, *type, kReuseInputIndex, stays(*reused) ? slots[*reused] : 0);
  }
  const std::optional<IntSpan> shared = type->attributes.Get<IntSpan>(kSharedInputs);
  if (!shared) return type;
  std::vector<int64_t> kept;
  for (const int64_t slot : *shared) {
    if (stays(slot)) kept.push_back(slots[slot]);
  }
  return WithAttribute(pool, type, kSharedInputs, IntSpan(kept));
}

// A Merge's link to its NextIteration stands for an edge into its empty slot.
void DropLoopLinkWithoutSlot(Graph& graph, NodeId id) {
  const Node& merge = graph.node(id);
  const auto is_empty = [](const Input& input) { return !input.source; };
  if (!merge.attributes.Has(kNextIterationNode) || IsNextIteration(merge) ||
      std::ranges::any_of(merge.inputs, is_empty)) {
    return;
  }
  graph.RemoveAttribute(id, kNextIterationNode);
  for (const NodeId other : graph.nodes()) {
    if (graph.node(other).attributes.Get<std::string_view>(kNextIterationNode) == merge.name) {
      graph.RemoveAttribute(other, kNextIterationNode);
    }
  }
}

void RenumberInputs(Model& model, Graph& graph, NodeId id, const Renumbering& slots) {
  const Node& node = graph.node(id);
  const auto old_count = static_cast<uint32_t>(node.inputs.size());
  for (const GraphId below : SubgraphsOf(node)) RebindInputs(model, model.graph(below), slots);
  RenumberPortNames(graph, id, Side::kInput, slots.new_index, slots.count);
  for (uint32_t i = 0; i < node.outputs.size(); ++i) {
    const Type* const type = node.outputs[i].type;
    if (type != nullptr) graph.SetType(ValueId{id, i}, WithSharedInputs(graph.pool(), type, slots));
  }
  graph.SetCaptureCount(id,
                        std::ranges::count_if(Range(node.operand_count(), old_count),
                                              [&](uint32_t slot) { return !slots.removes(slot); }));
  const bool grows = slots.count > old_count;
  if (grows) graph.ResizeInputs(id, slots.count);
  for (uint32_t step = 0; step < old_count; ++step) {
    const uint32_t i = grows ? old_count - 1 - step : step;
    slots.removes(i) ? graph.Disconnect({id, i}) : MoveInput(graph, {id, i}, {id, slots[i]});
  }
  graph.ResizeInputs(id, slots.count);
}

void DropOutputs(Graph& graph, NodeId id, const Renumbering& slots) {
  RenumberPortNames(graph, id, Side::kOutput, slots.new_index, slots.count);
  for (uint32_t i = 0; i < slots.new_index.size(); ++i) {
    if (slots.removes(i)) {
      for (const SlotId use : graph.uses({id, i})) graph.Disconnect(use);
    } else if (const ValueId to{id, slots[i]}; to.index != i) {
      for (const SlotId use : graph.uses({id, i})) graph.Connect(to, use);
      graph.SetType(to, graph.output({id, i}).type);
      graph.Rename(to, graph.output({id, i}).name);
    }
  }
  std::vector<ValueId>& listed = graph.header().listed_outputs;
  std::erase_if(listed, [&](ValueId value) {
    return value.node == id &&
           (value.index >= slots.new_index.size() || slots.removes(value.index));
  });
  for (ValueId& value : listed) {
    if (value.node == id) value.index = slots[value.index];
  }
  graph.ResizeOutputs(id, slots.count);
}

void DropInputs(Model& model, Graph& graph, NodeId id, absl::Span<const uint32_t> slots) {
  const Node& node = graph.node(id);
  RenumberInputs(model, graph, id, Renumbering::Removing(node.inputs.size(), slots));
  // The outputs of a NetOutput, if it has any, repeat its inputs.
  if (node.role == Role::kOutput) {
    DropOutputs(graph, id, Renumbering::Removing(node.outputs.size(), slots));
  }
}

void Rebind(Graph& subgraph, SlotId result, int64_t owner_output) {
  const Node& node = subgraph.node(result.node);
  if (node.role != Role::kOutput && node.attributes.Has(kParentIndex))
    subgraph.SetAttribute(result.node, kParentIndex, owner_output);
  const Type* const type = subgraph.TypeOf(subgraph.input(result));
  if (type != nullptr && type->attributes.Has(kParentIndex))
    subgraph.SetType(result, WithAttribute(subgraph.pool(), type, kParentIndex, owner_output));
}

void RebindResults(Model& model, Graph& subgraph, const Renumbering& slots) {
  const NodeId list = OutputNodeOf(subgraph);
  const std::vector<SlotId> results = ResultSlotsOf(subgraph);
  std::vector<uint32_t> dropped;
  for (uint32_t i = 0; i < results.size(); ++i) {
    const SlotId result = results[i];
    const std::optional<uint32_t> slot = OwnerOutputOf(model, subgraph, result);
    if (slot && slots.removes(*slot)) {
      dropped.push_back(i);
      if (list == kNoNode) subgraph.EraseNode(result.node);
      continue;
    }
    if (slot) Rebind(subgraph, result, slots[*slot]);
    if (list == kNoNode) subgraph.SetAttribute(result.node, kReturnIndex, i - std::ssize(dropped));
  }
  if (list != kNoNode) DropInputs(model, subgraph, list, dropped);
}

absl::Status CheckUnused(const Model& model, const Graph& subgraph, const Renumbering& slots) {
  for (const NodeId id : subgraph.nodes()) {
    const std::optional<uint32_t> slot = OwnerInputOf(model, subgraph, id);
    if (!slot || !slots.removes(*slot)) continue;
    const std::vector<ValueId>& listed = subgraph.header().listed_outputs;
    if (HasSuccessors(subgraph, id) || std::ranges::count(listed, id, &ValueId::node) != 0) {
      return ErrorAt(subgraph, id, absl::StrCat("it still needs its owner's input ", *slot));
    }
  }
  return absl::OkStatus();
}

absl::Status CheckSubgraphsArePresent(const Graph& graph, NodeId id) {
  const Node& node = graph.node(id);
  if (SubgraphsOf(node).size() == node.subgraphs.size()) return absl::OkStatus();
  return ErrorAt(graph, id, "its slots are bound to a subgraph that is missing");
}

}  // namespace

void GrowInputs(Model& model, Graph& graph, NodeId id, size_t count) {
  const Node& node = graph.node(id);
  const size_t first = node.operand_count();
  if (count <= first) return;
  RenumberInputs(model, graph, id,
                 Renumbering::Inserting(node.inputs.size(), first, count - first));
  for (const uint32_t i : Range(first, count)) graph.SetType(SlotId{id, i}, NewSlotType(graph, id));
}

void GrowOutputs(Graph& graph, NodeId id, size_t count) {
  const size_t first = graph.node(id).outputs.size();
  if (count <= first) return;
  RenumberPortNames(graph, id, Side::kOutput,
                    Renumbering::Inserting(first, first, count - first).new_index, count);
  graph.ResizeOutputs(id, count);
  for (const uint32_t i : Range(first, count))
    graph.SetType(ValueId{id, i}, NewSlotType(graph, id));
}

absl::Status RemoveInputs(Model& model, Graph& graph, NodeId id, absl::Span<const uint32_t> slots) {
  if (slots.empty()) return absl::OkStatus();
  const Node& node = graph.node(id);
  const bool is_positional =
      IsLoop(node) || (node.family() == Family::kOnnx && !node.subgraphs.empty());
  const size_t fixed_count = is_positional ? node.operand_count() : SteeringInputCount(node);
  for (const uint32_t slot : slots) {
    ABSL_RETURN_IF_ERROR(CheckExists(graph, SlotId{id, slot}));
    if (slot >= fixed_count) continue;
    return ErrorAt(graph, id, absl::StrCat("its control flow depends on input ", slot));
  }
  ABSL_RETURN_IF_ERROR(CheckSubgraphsArePresent(graph, id));
  const Renumbering renumbering = Renumbering::Removing(node.inputs.size(), slots);
  for (const GraphId below : SubgraphsOf(node)) {
    ABSL_RETURN_IF_ERROR(CheckUnused(model, model.graph(below), renumbering));
  }
  DropInputs(model, graph, id, slots);
  DropLoopLinkWithoutSlot(graph, id);
  return absl::OkStatus();
}

absl::Status RemoveOutputs(Model& model, Graph& graph, NodeId id,
                           absl::Span<const uint32_t> slots) {
  if (slots.empty()) return absl::OkStatus();
  const Node& node = graph.node(id);
  for (const uint32_t slot : slots) ABSL_RETURN_IF_ERROR(CheckExists(graph, ValueId{id, slot}));
  if (IsLoop(node)) return ErrorAt(graph, id, "the outputs of a loop are tied to its inputs");
  ABSL_RETURN_IF_ERROR(CheckSubgraphsArePresent(graph, id));
  for (const GraphId below : SubgraphsOf(node)) {
    const Graph& subgraph = model.graph(below);
    if (OutputNodeOf(subgraph) != kNoNode || !ResultSlotsOf(subgraph).empty()) continue;
    return ErrorAt(graph, id, "one of its subgraphs has neither an output node nor return nodes");
  }
  const Renumbering renumbering = Renumbering::Removing(node.outputs.size(), slots);
  for (const GraphId below : SubgraphsOf(node))
    RebindResults(model, model.graph(below), renumbering);
  DropOutputs(graph, id, renumbering);
  return absl::OkStatus();
}

absl::Status ShrinkInputs(Model& model, Graph& graph, NodeId id, size_t count) {
  return RemoveInputs(model, graph, id, Range(count, graph.node(id).operand_count()));
}

absl::Status ShrinkOutputs(Model& model, Graph& graph, NodeId id, size_t count) {
  return RemoveOutputs(model, graph, id, Range(count, graph.node(id).outputs.size()));
}

}  // namespace graphport
