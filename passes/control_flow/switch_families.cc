#include "graphport/passes/control_flow/switch_families.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status_macros.h"
#include "absl/strings/numbers.h"
#include "graphport/ir/finding.h"
#include "graphport/ir/query/dataflow.h"
#include "graphport/ir/text_form.h"
#include "graphport/passes/control_flow/stream_attributes.h"

namespace graphport::streams {
namespace {

// For each node that only passes its first input on, where that value comes from.
class Origins {
 public:
  explicit Origins(const Graph& graph) : origins_(graph.id_limit()) {}

  // Producers must be noted before their consumers.
  void NotePassing(NodeId id, ValueId input) { origins_[IndexOf(id)] = Of(input); }
  ValueId Of(ValueId value) const {
    const ValueId origin = origins_[IndexOf(value.node)];
    return origin ? origin : value;
  }

 private:
  std::vector<ValueId> origins_;
};

absl::Status CheckSlots(const Graph& graph, NodeId id) {
  const Node& node = graph.node(id);
  if (node.inputs.size() != 2 || !node.inputs[0].source || !node.inputs[1].source) {
    return ErrorAt(graph, id, "it needs exactly two inputs, the data and the predicate");
  }
  for (uint32_t i = kTrueSide + 1; i < node.outputs.size(); ++i) {
    if (node.outputs[i].used()) return ErrorAt(graph, id, "an output beyond its two sides is read");
  }
  return absl::OkStatus();
}

absl::Status CheckPredicate(const Graph& graph, const SwitchInfo& info) {
  const Type* const type = graph.output(info.predicate).type;
  if (type != nullptr && type->element == ElementType::kBool) return absl::OkStatus();
  return ErrorAt(graph, info.node,
                 "its predicate " + Quote(LabelOf(graph, info.predicate.node)) + " is " +
                     ToText(type) + ", not bool");
}

// With the Switch gone, such an entry would name nothing.
absl::Status CheckListedOutputs(const Graph& graph) {
  for (const ValueId value : graph.header().listed_outputs) {
    if (graph.contains(value.node) && IsSwitch(graph.node(value.node))) {
      return ErrorAt(graph, value.node,
                     "the graph lists it as an output; put an Identity after it");
    }
  }
  return absl::OkStatus();
}

int64_t FusedGroupNumber(const Node& node) {
  const auto group = node.attributes.Get<std::string_view>(kFusedGroup).value_or("");
  int64_t number = 0;
  return absl::SimpleAtoi(group.substr(group.rfind('_') + 1), &number) ? number : 0;
}

}  // namespace

bool IsCopy(const Node& node) {
  return OperatorType(node) == "MemcpyAsync" && node.family() == Family::kGe;
}

absl::StatusOr<SwitchFamilies> FindSwitchFamilies(const Graph& graph,
                                                  absl::Span<const NodeId> switches,
                                                  absl::Span<const NodeId> sorted, FamilyKey key) {
  ABSL_RETURN_IF_ERROR(CheckListedOutputs(graph));
  Origins sources(graph);
  Origins predicates(graph);
  for (const NodeId id : sorted) {
    const Node& node = graph.node(id);
    if (IsSwitch(node)) {
      ABSL_RETURN_IF_ERROR(CheckSlots(graph, id));
      sources.NotePassing(id, node.inputs[0].source);
      predicates.NotePassing(id, node.inputs[0].source);
    } else if (IsCopy(node) && !node.inputs.empty() && node.inputs[0].source) {
      predicates.NotePassing(id, node.inputs[0].source);
    }
  }

  SwitchFamilies result;
  result.switches.reserve(switches.size());
  absl::flat_hash_map<std::pair<ValueId, int64_t>, uint32_t> places(switches.size());
  for (const NodeId id : switches) {
    const Node& node = graph.node(id);
    SwitchInfo& info = result.switches.emplace_back(
        SwitchInfo{id, sources.Of(node.inputs[0].source), predicates.Of(node.inputs[1].source)});
    ABSL_RETURN_IF_ERROR(CheckPredicate(graph, info));
    if (!UsesSide(node, kFalseSide) && !UsesSide(node, kTrueSide)) continue;
    const int64_t number = key == FamilyKey::kPredicate ? 0 : FusedGroupNumber(node);
    const auto [place, is_new] =
        places.try_emplace({info.predicate, number}, result.families.size());
    if (is_new) result.families.emplace_back();
    info.family = place->second;
    result.families[info.family].push_back(result.switches.size() - 1);
  }
  return result;
}

}  // namespace graphport::streams
