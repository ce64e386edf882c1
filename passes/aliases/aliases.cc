#include "graphport/passes/aliases/aliases.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status_macros.h"
#include "graphport/ir/boundary.h"
#include "graphport/ir/edit/descriptor_fields.h"
#include "graphport/ir/edit/port_names.h"
#include "graphport/ir/edit/references.h"
#include "graphport/ir/finding.h"
#include "graphport/ir/query/dataflow.h"
#include "graphport/ir/query/subgraphs.h"

namespace graphport {
namespace {

constexpr size_t kNoSlot = SIZE_MAX;

bool IsSet(Attributes attributes, std::string_view name) {
  return attributes.Get<bool>(name) == true;
}

class AliasFinder {
 public:
  explicit AliasFinder(const Model& model) : model_(model), first_slot_(model.id_limit()) {
    for (const GraphId graph_id : model.graphs()) {
      const Graph& graph = model.graph(graph_id);
      first_slot_[IndexOf(graph_id)].resize(graph.id_limit());
      for (const NodeId id : graph.nodes()) {
        first_slot_[IndexOf(graph_id)][IndexOf(id)] = slots_.size();
        for (uint32_t i = 0; i < graph.node(id).inputs.size(); ++i)
          slots_.push_back({graph_id, id, i, false});
        for (uint32_t i = 0; i < graph.node(id).outputs.size(); ++i)
          slots_.push_back({graph_id, id, i, true});
      }
    }
    parents_.resize(slots_.size());
    std::iota(parents_.begin(), parents_.end(), 0);
  }

  absl::Status Visit(const Graph& graph) {
    by_name_.clear();
    for (const NodeId id : graph.nodes()) by_name_[graph.node(id).name] = id;
    for (const NodeId id : graph.nodes()) {
      JoinInputs(graph, id);
      JoinOutputs(graph, id);
      JoinWithOwner(graph, id);
      ABSL_RETURN_IF_ERROR(JoinRefData(graph, id));
    }
    return absl::OkStatus();
  }

  std::vector<std::vector<SlotRef>> Classes() {
    std::vector<std::vector<SlotRef>> classes(slots_.size());
    for (size_t slot = 0; slot < slots_.size(); ++slot) classes[Root(slot)].push_back(slots_[slot]);
    std::erase_if(classes, [](const std::vector<SlotRef>& members) { return members.empty(); });
    return classes;
  }

 private:
  size_t In(const Graph& graph, NodeId id, size_t index) const {
    return id != kNoNode && index < graph.node(id).inputs.size()
               ? first_slot_[IndexOf(graph.id())][IndexOf(id)] + index
               : kNoSlot;
  }
  size_t Out(const Graph& graph, NodeId id, size_t index) const {
    if (id == kNoNode || index >= graph.node(id).outputs.size()) return kNoSlot;
    return first_slot_[IndexOf(graph.id())][IndexOf(id)] + graph.node(id).inputs.size() + index;
  }
  NodeId Named(std::optional<std::string_view> name) const {
    const auto found = name ? by_name_.find(*name) : by_name_.end();
    return found != by_name_.end() ? found->second : kNoNode;
  }

  size_t Root(size_t slot) {
    while (parents_[slot] != slot) slot = parents_[slot] = parents_[parents_[slot]];
    return slot;
  }
  void Join(size_t a, size_t b) {
    if (a == kNoSlot || b == kNoSlot) return;
    a = Root(a);
    b = Root(b);
    parents_[std::max(a, b)] = std::min(a, b);
  }

  void JoinInputs(const Graph& graph, NodeId id) {
    const Node& node = graph.node(id);
    const bool is_merge = node.type == "Merge" || node.type == "StreamMerge";
    const NodeId next =
        is_merge ? Named(node.attributes.Get<std::string_view>(kNextIterationNode)) : kNoNode;
    size_t first = kNoSlot;
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      const ValueId source = node.inputs[i].source ? node.inputs[i].source : ValueId{next, 0};
      Join(In(graph, id, i), Out(graph, source.node, source.index));
      if (is_merge && source) Join(std::exchange(first, In(graph, id, i)), In(graph, id, i));
    }
  }

  void JoinOutputs(const Graph& graph, NodeId id) {
    const Node& node = graph.node(id);
    const Attributes attributes = node.attributes;
    absl::flat_hash_map<std::string_view, size_t> inputs_by_port;
    std::vector<std::string_view> output_ports;
    if (IsSet(attributes, "reference")) {
      const std::vector<std::string_view> input_ports = PortNamesOf(node, Side::kInput);
      for (size_t i = 0; i < input_ports.size(); ++i) inputs_by_port.emplace(input_ports[i], i);
      inputs_by_port.erase("");
      output_ports = PortNamesOf(node, Side::kOutput);
    }
    const bool is_continuous = IsSet(attributes, "_output_reuse_input") &&
                               (IsSet(attributes, "_no_padding_continuous_input") ||
                                IsSet(attributes, "_no_padding_continuous_output"));
    const auto input_of = [&](size_t output) -> size_t {
      if (node.type == "NetOutput" || (IsWhile(node) && node.type != "FrameworkOp")) return output;
      if (output == 0 && (node.type == "Merge" || node.type == "Reshape")) return 0;
      if (output < output_ports.size() && inputs_by_port.contains(output_ports[output]))
        return inputs_by_port[output_ports[output]];
      const Type* const type = node.outputs[output].type;
      return (type != nullptr ? ReusedInputOf(*type) : std::nullopt)
          .value_or(is_continuous ? 0 : -1);
    };
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      Join(Out(graph, id, i), In(graph, id, input_of(i)));
      const Type* const type = node.outputs[i].type;
      const NodeId state = type != nullptr
                               ? Named(type->attributes.Get<std::string_view>(kSourceVariable))
                               : kNoNode;
      if (state != kNoNode && graph.node(state).type == "RefData")
        Join(Out(graph, id, i), Out(graph, state, 0));
    }
  }

  void JoinWithOwner(const Graph& graph, NodeId id) {
    if (graph.owner_graph() == kNoGraph) return;
    const Graph& outer = model_.graph(graph.owner_graph());
    const Node& node = graph.node(id);
    if (IsSubgraphInput(model_, graph, id)) {
      const size_t bound =
          In(outer, graph.owner_node(), node.attributes.Get<int64_t>(kParentIndex).value_or(-1));
      Join(bound, In(graph, id, 0));
      Join(bound, Out(graph, id, 0));
    }
    if (!IsSubgraphOutput(model_, graph, id)) return;
    for (uint32_t i = 0; i < node.inputs.size(); ++i) {
      Join(In(graph, id, i),
           Out(outer, graph.owner_node(), StoredBindingOf(graph, {id, i}).value_or(-1)));
    }
  }

  absl::Status JoinRefData(const Graph& graph, NodeId id) {
    if (graph.node(id).type != "RefData" || graph.owner_graph() == kNoGraph)
      return absl::OkStatus();
    for (const NodeId from : graph.control_inputs(id)) {
      if (graph.node(from).type != "Data") continue;
      Join(Out(graph, id, 0), Out(graph, from, 0));
      return absl::OkStatus();
    }
    return ErrorAt(graph, id,
                   "in a subgraph it needs a control edge from the Data node that it stands for");
  }

  const Model& model_;
  std::vector<std::vector<size_t>> first_slot_;  // By graph and node.
  std::vector<SlotRef> slots_;
  std::vector<size_t> parents_;
  absl::flat_hash_map<std::string_view, NodeId> by_name_;
};

}  // namespace

absl::StatusOr<std::vector<std::vector<SlotRef>>> FindAliases(const Model& model) {
  if (model.family() != Family::kGe)
    return absl::InvalidArgumentError(
        "aliases are a property of GE graphs; convert the model first");
  AliasFinder finder(model);
  for (const GraphId id : model.graphs()) ABSL_RETURN_IF_ERROR(finder.Visit(model.graph(id)));
  return finder.Classes();
}

}  // namespace graphport
