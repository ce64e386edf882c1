#include "graphport/ir/verifier.h"

#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "graphport/ir/boundary.h"
#include "graphport/ir/order.h"

namespace graphport {
namespace {

class GraphVerifier {
 public:
  GraphVerifier(const Model& model, const Graph& graph, Findings& findings)
      : model_(model), graph_(graph), findings_(findings) {}

  void Run() {
    bool edges_are_sound = true;
    for (const NodeId id : graph_.nodes()) {
      id_ = id;
      const Node& node = graph_.node(id);
      edges_are_sound &= CheckEdges(node);
      CheckSubgraphs(node);
      if (node.role == Role::kCapture) CheckCapture(node);
      // GE also keeps scratch data in tensor attributes, under descriptors that nobody filled in.
      if (node.family() == Family::kOnnx || node.role == Role::kConstant) CheckTensors(node);
    }
    if (!edges_are_sound || graph_.header().family != Family::kOnnx) return;
    const std::vector<NodeId> cycle = TopologicalOrder(graph_).cycle;
    if (cycle.empty()) return;
    id_ = cycle.front();
    Report(DescribeCycle(graph_, cycle));
  }

 private:
  void Report(std::string message) {
    findings_.push_back(FindingAt(graph_, id_, std::move(message)));
  }

  bool Exists(SlotId slot) const {
    return graph_.contains(slot.node) && slot.index < graph_.node(slot.node).inputs.size();
  }

  bool IsLinked(SlotId slot, const Input& input) const {
    const ValueId source = input.source;
    if (!graph_.contains(source.node) || source.index >= graph_.node(source.node).outputs.size()) {
      return false;
    }
    if (!input.previous_use) return graph_.output(source).first_use == slot;
    return Exists(input.previous_use) && graph_.input(input.previous_use).next_use == slot &&
           graph_.input(input.previous_use).source == source;
  }

  bool CheckEdges(const Node& node) {
    bool sound = true;
    for (uint32_t i = 0; i < node.inputs.size(); ++i) {
      const Input& input = node.inputs[i];
      if (input.source && !IsLinked({id_, i}, input)) {
        Report(absl::StrCat("input ", i, " is not among the uses of its source"));
        sound = false;
      }
      const bool is_required = node.role == Role::kOutput || i >= node.operand_count();
      if (!input.source && is_required && node.family() == Family::kOnnx) {
        Report(absl::StrCat("nothing gives ",
                            input.name.empty() ? absl::StrCat("input ", i) : Quote(input.name)));
      }
    }
    return sound;
  }

  void CheckSubgraphs(const Node& node) {
    for (const Subgraph& subgraph : node.subgraphs) {
      if (subgraph.id == kNoGraph) continue;
      if (!model_.contains(subgraph.id)) {
        Report("one of its subgraphs has been erased");
        continue;
      }
      const Graph& child = model_.graph(subgraph.id);
      if (child.owner_graph() != graph_.id() || child.owner_node() != id_) {
        Report(absl::StrCat("its subgraph ", Quote(child.header().name), " has another owner too"));
      }
    }
  }

  void CheckCapture(const Node& node) {
    if (!model_.contains(graph_.owner_graph()) ||
        !model_.graph(graph_.owner_graph()).contains(graph_.owner_node())) {
      Report("it captures a value, but its graph has no owner");
      return;
    }
    const Graph& outer = model_.graph(graph_.owner_graph());
    const Node& owner = outer.node(graph_.owner_node());
    const auto slot = static_cast<size_t>(node.attributes.Get<int64_t>(kParentIndex).value_or(-1));
    if (slot < owner.operand_count() || slot >= owner.inputs.size() || node.outputs.size() != 1) {
      Report("it is not bound to one of its owner's captures");
    }
  }

  void CheckTensors(const Node& node) {
    for (const Attribute* attribute : node.attributes) {
      const auto check = [&](const Tensor* tensor) {
        const absl::Status status = CheckPayload(*tensor);
        if (!status.ok()) Report(absl::StrCat(Quote(attribute->name), ": ", status.message()));
      };
      if (const auto tensor = attribute->As<const Tensor*>()) check(*tensor);
      std::ranges::for_each(attribute->As<TensorSpan>().value_or(TensorSpan()), check);
      if (const auto sparse = attribute->As<const SparseTensor*>()) {
        check((*sparse)->values);
        check((*sparse)->indices);
      }
    }
  }

  const Model& model_;
  const Graph& graph_;
  Findings& findings_;
  NodeId id_ = kNoNode;
};

// Reports a graph only where the trouble starts, not for everything below it.
void CheckNesting(const Model& model, const Graph& graph, Findings& findings) {
  int depth = 0;
  for (GraphId above = graph.owner_graph(); model.contains(above);
       above = model.graph(above).owner_graph()) {
    if (above == graph.id()) {
      findings.push_back(FindingAt(graph, kNoNode, "the graph contains itself"));
      return;
    }
    if (++depth > kMaxNesting + 1) break;
  }
  const bool is_reported = !findings.empty() && findings.back().message.starts_with("subgraphs");
  if (depth > kMaxNesting && !is_reported) {
    findings.push_back(
        FindingAt(graph, kNoNode, absl::StrCat("subgraphs nest more than ", kMaxNesting, " deep")));
  }
}

}  // namespace

Findings VerifyNesting(const Model& model) {
  Findings findings;
  for (const GraphId id : model.graphs()) CheckNesting(model, model.graph(id), findings);
  if (model.root().owner_graph() != kNoGraph && findings.empty()) {
    findings.push_back(FindingAt(model.root(), kNoNode, "the root graph is used as a subgraph"));
  }
  return findings;
}

Findings Verify(const Model& model) {
  Findings findings = VerifyNesting(model);
  for (const GraphId id : model.graphs()) GraphVerifier(model, model.graph(id), findings).Run();
  return findings;
}

}  // namespace graphport
