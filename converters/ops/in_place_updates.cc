#include "graphport/converters/ops/in_place_updates.h"

#include <algorithm>
#include <array>

#include "absl/container/flat_hash_set.h"
#include "graphport/converters/ops/refusal.h"
#include "graphport/ir/finding.h"

namespace graphport::ops {
namespace {

// Their output is their input's memory.
constexpr auto kViews = std::to_array<std::string_view>(
    {"ExpandDims", "Flatten", "FlattenV2", "Reshape", "Squeeze", "SqueezeV2", "SqueezeV3",
     "Unsqueeze", "UnsqueezeV2", "UnsqueezeV3"});

bool IsView(const Node& node) {
  return std::ranges::count(kViews, node.type) != 0 && !node.inputs.empty() &&
         node.inputs[0].source;
}

// Searches only so far, which keeps translation linear. Real orderings are a few edges long.
bool IsNearAncestor(const Graph& graph, NodeId ancestor, NodeId node) {
  constexpr size_t kMostVisited = 2000;
  absl::flat_hash_set<NodeId> seen;
  std::vector<NodeId> queue = {node};
  for (size_t next = 0; next < std::min(queue.size(), kMostVisited) && !seen.contains(ancestor);
       ++next) {
    const auto reach = [&](NodeId producer) {
      if (producer != kNoNode && seen.insert(producer).second) queue.push_back(producer);
    };
    for (const Input& input : graph.node(queue[next]).inputs) reach(input.source.node);
    for (const NodeId producer : graph.control_inputs(queue[next])) reach(producer);
  }
  return seen.contains(ancestor);
}

// Returns whether any reader comes after the update.
bool CheckReaders(const Graph& graph, SlotId updated, const Aliases& aliases) {
  bool has_later_reader = false;
  ValueId value = graph.input(updated).source;
  for (const SlotId use : graph.uses(value)) {
    if (use.node == updated.node) continue;
    // A view that was taken earlier, like a result, shows the update too.
    const bool is_before =
        !IsView(graph.node(use.node)) && IsNearAncestor(graph, use.node, updated.node);
    Require(is_before || IsNearAncestor(graph, updated.node, use.node),
            "it writes in place to a value that ", Quote(LabelOf(graph, use.node)),
            " reads, and no edge says which comes first; use a dump of an earlier stage");
    has_later_reader |= !is_before;
  }
  for (int depth = 0; IsView(graph.node(value.node)); ++depth) {
    value = graph.node(value.node).inputs[0].source;
    Require(graph.output(value).first_use == graph.output(value).last_use && depth < 100,
            "it writes in place through a view of a value that others read");
  }
  Require(!aliases.contains({value.node, value.index}),
          "it writes in place to memory that is read both as the input and as the output of an "
          "earlier update; use a dump of an earlier stage");
  const Node& origin = graph.node(value.node);
  Require(!origin.type.starts_with("Variable"), "it writes to a variable, and ONNX has no state");
  Require(origin.role != Role::kInput || graph.owner_graph() == kNoGraph,
          "it writes in place to a value from outside its subgraph");
  return has_later_reader;
}

}  // namespace

std::vector<InPlaceUpdate> FindInPlaceUpdates(const Graph& graph, NodeId id,
                                              const GeSignature& signature, Aliases& aliases) {
  const Node& node = graph.node(id);
  std::vector<InPlaceUpdate> updates;
  for (size_t output = 0; output < std::min(signature.outputs.size(), node.outputs.size());
       ++output) {
    const auto port = std::ranges::find(signature.inputs, signature.outputs[output].name,
                                        &GeSignature::Port::name);
    const auto slot = static_cast<uint32_t>(port - signature.inputs.begin());
    if (port == signature.inputs.end() || slot >= node.inputs.size() || !node.inputs[slot].source)
      continue;
    const ValueId overwritten = node.inputs[slot].source;
    if (CheckReaders(graph, {id, slot}, aliases) && node.outputs[output].used())
      aliases.insert({{overwritten.node, overwritten.index}, {id, output}});
    updates.push_back({overwritten, output});
  }
  return updates;
}

}  // namespace graphport::ops
