#include "graphport/passes/inline_graph.h"

#include "absl/strings/str_cat.h"
#include "graphport/ir/boundary.h"

namespace graphport {
namespace {

bool IsArgument(const Node& node) {
  return node.role == Role::kInput || node.role == Role::kCapture;
}

bool ListsResults(const Node& node) {
  return node.role == Role::kOutput || node.attributes.Has("retval_index");
}

NodeId AddIdentityFor(const Node& input, ValueId argument, Graph& to) {
  const NodeId id = to.AddNode({.dialect = input.dialect,
                                .type = "Identity",
                                .name = input.name,
                                .input_count = 1,
                                .output_count = 1});
  to.Connect(argument, {id, 0});
  to.SetType(ValueId{id, 0}, to.output(argument).type);
  return id;
}

void AddPrefix(Graph& graph, NodeId id, std::string_view prefix) {
  const Node& node = graph.node(id);
  if (!node.name.empty()) graph.Rename(id, absl::StrCat(prefix, node.name));
  for (uint32_t i = 0; i < node.outputs.size(); ++i) {
    const std::string_view name = node.outputs[i].name;
    if (!name.empty()) graph.Rename(ValueId{id, i}, absl::StrCat(prefix, name));
  }
  if (node.family() != Family::kGe) return;
  for (const std::string_view attribute : {"frame_name", "_next_iteration_node"}) {
    if (const auto name = node.attributes.Get<std::string_view>(attribute))
      graph.SetAttribute(id, attribute, std::string_view(absl::StrCat(prefix, *name)));
  }
}

}  // namespace

InlinedGraph InlineGraph(Model& model, const Graph& from, Graph& to,
                         absl::FunctionRef<ValueId(NodeId input)> argument,
                         std::string_view prefix) {
  InlinedGraph inlined;
  const std::vector<NodeId> originals = from.nodes();
  std::vector<NodeId> copies(from.id_limit(), kNoNode);
  std::vector<ValueId> arguments(from.id_limit());
  for (const NodeId id : originals) {
    const Node& node = from.node(id);
    NodeId& copy = copies[IndexOf(id)];
    if (IsArgument(node)) {
      const ValueId value = arguments[IndexOf(id)] = argument(id);
      const bool is_ordered = !from.control_inputs(id).empty() || !from.control_outputs(id).empty();
      if (value && is_ordered) copy = AddIdentityFor(node, value, to);
    } else if (!ListsResults(node)) {
      copy = model.CopyNode(from, id, to);
    }
    if (copy == kNoNode) continue;
    AddPrefix(to, copy, prefix);
    inlined.nodes.push_back(copy);
  }

  const auto copy_of = [&](ValueId value) {
    if (!value) return value;
    const NodeId copy = copies[IndexOf(value.node)];
    if (copy == kNoNode) return arguments[IndexOf(value.node)];
    return ValueId{copy, IsArgument(from.node(value.node)) ? 0 : value.index};
  };
  for (const NodeId id : originals) {
    const Node& node = from.node(id);
    const NodeId copy = copies[IndexOf(id)];
    for (const NodeId before : from.control_inputs(id)) {
      const NodeId source = copies[IndexOf(before)];
      if (source == kNoNode) continue;
      if (copy != kNoNode) to.AddControlEdge(source, copy);
      if (ListsResults(node)) inlined.awaited.push_back(source);
    }
    if (copy == kNoNode || IsArgument(node)) continue;
    for (uint32_t i = 0; i < node.inputs.size(); ++i) {
      if (const ValueId source = copy_of(node.inputs[i].source)) to.Connect(source, {copy, i});
    }
  }
  for (const ValueId result : ResultsOf(from)) inlined.results.push_back(copy_of(result));
  return inlined;
}

}  // namespace graphport
