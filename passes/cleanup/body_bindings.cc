#include "graphport/passes/cleanup/body_bindings.h"

#include "absl/strings/str_cat.h"
#include "graphport/ir/boundary.h"
#include "graphport/ir/finding.h"
#include "graphport/ir/query/subgraphs.h"

namespace graphport {

absl::StatusOr<std::vector<ValueId>> ArgumentsOf(const Graph& graph, NodeId owner,
                                                 const Graph& body) {
  const Node& node = graph.node(owner);
  const bool is_function = body.header().is_function;
  std::vector<NodeId> inputs = InputsOf(body);
  if (is_function && node.inputs.size() > inputs.size())
    return ErrorAt(graph, owner, "it has more inputs than its function");
  for (const NodeId id : body.nodes()) {
    if (body.node(id).role == Role::kCapture) inputs.push_back(id);
  }
  std::vector<ValueId> arguments(body.id_limit());
  for (size_t position = 0; position < inputs.size(); ++position) {
    const Attributes attributes = body.node(inputs[position]).attributes;
    const int64_t index = attributes.Get<int64_t>("index").value_or(position);
    const size_t slot =
        attributes.Get<int64_t>(kParentIndex).value_or(OwnerInputForArgument(node, index));
    ValueId& argument = arguments[IndexOf(inputs[position])];
    if (slot < node.inputs.size()) argument = node.inputs[slot].source;
    if (!argument && !is_function)
      return ErrorAt(body, inputs[position], "it is bound to no input of its graph's owner");
  }
  return arguments;
}

absl::StatusOr<std::vector<ValueId>> InOwnerOrder(const Graph& graph, NodeId owner,
                                                  const Graph& body,
                                                  const std::vector<ValueId>& results) {
  const Node& node = graph.node(owner);
  const std::vector<SlotId> slots = ResultSlotsOf(body);
  std::vector<ValueId> ordered(node.outputs.size());
  for (uint32_t i = 0; i < results.size(); ++i) {
    const size_t output = i < slots.size() ? StoredBindingOf(body, slots[i]).value_or(i) : i;
    if (output >= ordered.size()) continue;
    if (ordered[output])
      return ErrorAt(graph, owner, absl::StrCat("two results are bound to its output ", output));
    ordered[output] = results[i];
  }
  for (size_t i = 0; i < ordered.size(); ++i) {
    if (!ordered[i] && (node.outputs[i].used() || node.family() == Family::kGe)) {
      return ErrorAt(graph, owner,
                     absl::StrCat(Quote(body.header().name), " gives nothing for its output ", i));
    }
  }
  return ordered;
}

}  // namespace graphport
