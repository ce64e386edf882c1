#include "graphport/passes/cleanup/remove_identities.h"

#include <algorithm>
#include <vector>

#include "graphport/ir/edit/control_edges.h"
#include "graphport/ir/order.h"
#include "graphport/passes/cleanup/effects.h"
#include "graphport/passes/cleanup/replace_value.h"
#include "graphport/passes/parallel_group/parallel_group.h"
#include "graphport/passes/pass.h"

namespace graphport {
namespace {

// Each control input goes to each successor, so this bounds how the edges can multiply.
constexpr size_t kMostControlInputs = 4;

bool IsIdentity(const Node& node) {
  return node.type == "Identity" && node.inputs.size() == 1 && node.inputs[0].source &&
         node.outputs.size() == 1 && !node.attributes.Has(kParallelGroupAttribute);
}

// A descriptor that nobody filled in has no sizes, and says nothing.
bool ChangesDescriptor(const Graph& graph, const Node& identity) {
  const Type* const from = graph.output(identity.inputs[0].source).type;
  const Type* const to = identity.outputs[0].type;
  const auto has_sizes = [](const Type* type) {
    return type != nullptr && !type->shape.value_or(Shape()).empty();
  };
  return identity.family() == Family::kGe && has_sizes(from) && has_sizes(to) &&
         (from->element != to->element || from->shape->size() != to->shape->size() ||
          (from->layout != to->layout && from->layout != "ND" && to->layout != "ND"));
}

class IdentityRemover {
 public:
  IdentityRemover(Graph& graph, Effects& effects)
      : graph_(graph),
        effects_(effects),
        is_exposed_(effects.ExposedNodes(graph)),
        gives_result_(ResultNodes(graph)) {}

  // Producers come first, so that along a chain each reader moves only once.
  bool Run() {
    const size_t count = graph_.node_count();
    for (const NodeId id : TopologicalOrder(graph_).nodes) {
      if (CanRemove(id)) Remove(id);
    }
    return graph_.node_count() != count;
  }

 private:
  bool CanRemove(NodeId id) {
    const Node& node = graph_.node(id);
    if (!IsIdentity(node) || effects_.Has(graph_, id) || ChangesDescriptor(graph_, node))
      return false;
    const NodeId source = node.inputs[0].source.node;
    if (source == id || is_exposed_[IndexOf(id)] || is_exposed_[IndexOf(source)]) return false;
    // GE calls a result after its node. In ONNX the source can take the name, unless it has one.
    if (gives_result_[IndexOf(id)] &&
        (node.family() == Family::kGe || gives_result_[IndexOf(source)] ||
         graph_.node(source).role != Role::kOperator)) {
      return false;
    }
    const auto steers = [&](NodeId other) { return SteersExecution(graph_.node(other)); };
    const std::vector<NodeId> before = graph_.control_inputs(id).ToVector();
    return before.size() <= kMostControlInputs && std::ranges::none_of(before, steers) &&
           std::ranges::none_of(graph_.control_outputs(id).ToVector(), steers);
  }

  void Remove(NodeId id) {
    const ValueId source = graph_.node(id).inputs[0].source;
    for (const SlotId use : graph_.uses({id, 0})) CopyControlInputs(graph_, id, use.node);
    for (const NodeId after : graph_.control_outputs(id)) CopyControlInputs(graph_, id, after);
    CopyControlOutputs(graph_, id, source.node);
    if (gives_result_[IndexOf(id)]) gives_result_[IndexOf(source.node)] = true;
    ReplaceValue(graph_, {id, 0}, source);
    graph_.EraseNode(id);
  }

  Graph& graph_;
  Effects& effects_;
  std::vector<bool> is_exposed_;
  std::vector<bool> gives_result_;
};

}  // namespace

absl::StatusOr<bool> RemoveIdentities(Model& model) {
  Effects effects(model);
  return ForEachGraph(model, [&](Graph& graph) { return IdentityRemover(graph, effects).Run(); });
}

}  // namespace graphport
