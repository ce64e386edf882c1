#include "graphport/tools/tuning/ge_boundary.h"

#include <algorithm>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "graphport/ir/finding.h"

namespace graphport::tuning {
namespace {

absl::Status AddExports(const Graph& graph, NodeId list, StringSpan names, IntSpan slots,
                        Boundary& boundary) {
  if (slots.size() != names.size())
    return ErrorAt(graph, list, "its _aliasName and _aliasIndexes differ in length");
  absl::flat_hash_map<std::string_view, NodeId> relays;
  for (const NodeId from : graph.control_inputs(list)) {
    if (graph.node(from).type == "NoOp") relays[graph.node(from).name] = from;
  }
  const Node& node = graph.node(list);
  for (size_t i = 0; i < names.size(); ++i) {
    Source source;
    if (static_cast<size_t>(slots[i]) < node.inputs.size())
      source.value = node.inputs[slots[i]].source;
    const auto relay = relays.find(absl::StrCat(names[i], "NoOp"));
    if (relay != relays.end()) {
      source.controls = graph.control_inputs(relay->second).ToVector();
      boundary.scaffolding.insert(relay->second);
    }
    if (slots[i] >= 0 ? !source.value : relay == relays.end())
      return ErrorAt(graph, list, "nothing feeds its " + Quote(names[i]));
    boundary.exports.emplace_back(names[i], std::move(source));
  }
  return absl::OkStatus();
}

// In 2020 the list did not say which slot is which End, and stand-ins named their producers.
void AddOldExports(const Graph& graph, NodeId list, Boundary& boundary) {
  absl::flat_hash_set<ValueId> seen;
  for (const Input& input : graph.node(list).inputs) {
    if (!input.source || !seen.insert(input.source).second) continue;
    boundary.exports.emplace_back(
        OldExportName(graph.node(list).name, graph.node(input.source.node).name,
                      input.source.index),
        Source{input.source});
  }
  for (const NodeId from : graph.control_inputs(list)) {
    boundary.exports.emplace_back(OldExportName(graph.node(list).name, graph.node(from).name, -1),
                                  Source{.controls = {from}});
  }
}

}  // namespace

std::string OldExportName(std::string_view list, std::string_view producer, int64_t output) {
  return absl::StrCat(list, "/", producer, ":", output);
}

absl::StatusOr<Boundary> FindGeBoundary(const Graph& graph,
                                        absl::FunctionRef<bool(std::string_view)> is_cut) {
  Boundary boundary;
  for (const NodeId id : graph.nodes()) {
    const Node& node = graph.node(id);
    if (node.role == Role::kOperator) continue;
    const auto peer = node.attributes.Get<std::string_view>(kPeerName);
    if (node.role != Role::kOutput && peer && is_cut(*peer)) boundary.stand_ins[id] = *peer;
    const StringSpan names = node.attributes.Get<StringSpan>(kAliasNames).value_or(StringSpan());
    if (node.role != Role::kOutput || std::ranges::none_of(names, is_cut)) continue;
    boundary.scaffolding.insert(id);
    if (const auto slots = node.attributes.Get<IntSpan>(kAliasSlots)) {
      ABSL_RETURN_IF_ERROR(AddExports(graph, id, names, *slots, boundary));
    } else {
      AddOldExports(graph, id, boundary);
    }
  }
  return boundary;
}

}  // namespace graphport::tuning
