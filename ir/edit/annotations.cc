#include "graphport/ir/edit/annotations.h"

#include <vector>

#include "graphport/ir/query/constants.h"

namespace graphport {
namespace {

constexpr std::string_view kOriginalNames = "_datadump_original_op_names";

std::string_view AttributeFor(EventRole role) {
  return role == EventRole::kSend ? "send_event_id_list" : "recv_event_id_list";
}

}  // namespace

IntSpan EventsOf(const Node& node, EventRole role) {
  return node.attributes.Get<IntSpan>(AttributeFor(role)).value_or(IntSpan());
}

void AddEvent(Graph& graph, NodeId id, EventRole role, int64_t event) {
  const IntSpan earlier = EventsOf(graph.node(id), role);
  std::vector<int64_t> events(earlier.begin(), earlier.end());
  events.push_back(event);
  graph.SetAttribute(id, AttributeFor(role), IntSpan(events));
}

void RecordOriginalNames(Graph& graph, NodeId id, StringSpan names) {
  const std::string_view nameless;
  graph.SetAttribute(id, kOriginalNames, names.empty() ? StringSpan(&nameless, 1) : names);
}

void RecordOrigins(Graph& graph, NodeId id, absl::Span<const NodeId> sources) {
  std::vector<std::string_view> names;
  for (const NodeId source : sources) {
    const Node& node = graph.node(source);
    const StringSpan recorded =
        node.attributes.Get<StringSpan>(kOriginalNames).value_or(StringSpan());
    names.insert(names.end(), recorded.begin(), recorded.end());
    if (recorded.empty()) names.push_back(node.name);
  }
  RecordOriginalNames(graph, id, names);
}

void MarkConstantInputs(Graph& graph, NodeId id) {
  const absl::Span<const Input> inputs = graph.node(id).inputs;
  const absl::Span<bool> flags = graph.pool().NewArray<bool>(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i)
    flags[i] = inputs[i].source && IsConstant(graph.node(inputs[i].source.node));
  graph.SetAttribute(id, "is_input_const", BoolSpan(flags));
}

}  // namespace graphport
