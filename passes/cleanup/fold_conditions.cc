#include "graphport/passes/cleanup/fold_conditions.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status_macros.h"
#include "graphport/ir/boundary.h"
#include "graphport/passes/cleanup/body_bindings.h"
#include "graphport/passes/cleanup/splicer.h"
#include "graphport/passes/cleanup/walk.h"

namespace graphport {
namespace {

using Constants = absl::flat_hash_map<ValueId, const Tensor*>;

bool IsGeIf(const Node& node) {
  return node.family() == Family::kGe &&
         (node.type == "If" || node.type == "StatelessIf" || node.type == "_If");
}

bool IsGeCase(const Node& node) {
  return node.family() == Family::kGe && (node.type == "Case" || node.type == "StatelessCase");
}

std::optional<int64_t> OnlyInt(const Tensor& tensor) {
  const auto values = ElementCount(*tensor.type) == 1 ? ReadInts(tensor) : std::nullopt;
  return values ? std::optional(values->front()) : std::nullopt;
}

std::optional<bool> GeTruthOf(const Tensor& tensor) {
  const std::optional<int64_t> count = ElementCount(*tensor.type);
  if (!count || tensor.payload.absent()) return std::nullopt;
  if (!tensor.type->shape.value_or(Shape()).empty()) return *count != 0;
  if (tensor.payload.form == Payload::Form::kStrings) return !tensor.payload.strings[0].empty();
  const auto values = ReadNumbers(tensor);
  return values ? std::optional(values->front() != 0) : std::nullopt;
}

// The position of the subgraph that runs; nothing for other nodes, or if that is not certain.
std::optional<size_t> BranchTaken(const Node& node, const Tensor& condition) {
  if (IsGeIf(node)) {
    const std::optional<bool> truth = GeTruthOf(condition);
    return truth ? std::optional<size_t>(*truth ? 0 : 1) : std::nullopt;
  }
  const std::optional<int64_t> value = OnlyInt(condition);
  if (!value) return std::nullopt;
  if (IsGeCase(node)) return std::min<size_t>(*value, node.subgraphs.size() - 1);
  if (node.type != "If" || !node.dialect.empty()) return std::nullopt;
  const auto branch =
      node.attributes.Get<SubgraphRange>(*value != 0 ? "then_branch" : "else_branch");
  return branch ? std::optional<size_t>(branch->first) : std::nullopt;
}

// Notes the answer for every Identity on the way, so that no chain is followed twice.
const Tensor* Trace(const Graph& graph, ValueId value, Constants& constants) {
  std::vector<ValueId> path;
  while (value && constants.try_emplace(value, ConstantOf(graph.node(value.node))).second) {
    const Node& node = graph.node(value.node);
    const bool is_standard = node.dialect.empty() || node.family() == Family::kGe;
    if (node.type != "Identity" || !is_standard || node.inputs.size() != 1) break;
    path.push_back(value);
    value = node.inputs[0].source;
  }
  const Tensor* const tensor = value ? constants[value] : nullptr;
  for (const ValueId step : path) constants[step] = tensor;
  return tensor;
}

// What a subgraph is handed of its owner's constants.
Constants PassedInto(const Graph& inner, const Graph& graph, Constants& outer) {
  const NodeId id = inner.owner_node();
  const Node& owner = graph.node(id);
  Constants constants;
  const bool runs_once = IsGeIf(owner) || IsGeCase(owner) ||
                         (owner.family() == Family::kGe && owner.type.ends_with("PartitionedCall"));
  const std::vector<ValueId> arguments =
      runs_once ? ArgumentsOf(graph, id, inner).value_or(std::vector<ValueId>())
                : std::vector<ValueId>();
  for (const NodeId input : inner.nodes()) {
    const Node& node = inner.node(input);
    ValueId value = arguments.empty() ? ValueId() : arguments[IndexOf(input)];
    if (node.role == Role::kCapture)
      value = owner.inputs[node.attributes.Get<int64_t>(kParentIndex).value_or(0)].source;
    if (const Tensor* const tensor = Trace(graph, value, outer)) constants[{input, 0}] = tensor;
  }
  return constants;
}

class ConditionFolder {
 public:
  explicit ConditionFolder(Model& model) : model_(model), effects_(model) {}

  absl::StatusOr<bool> FoldIn(Graph& graph, Constants constants) {
    Splicer splicer(model_, graph, effects_);
    const auto fold = [&](NodeId id) -> absl::StatusOr<Splicer::Replacement> {
      const Graph* const branch = ConstantBranch(graph, id, constants);
      return branch != nullptr ? splicer.Splice(id, *branch) : Splicer::Replacement();
    };
    const auto fold_below = [&](Graph& inner) {
      return FoldIn(inner, PassedInto(inner, graph, constants));
    };
    ABSL_ASSIGN_OR_RETURN(const bool changed, splicer.ReplaceEach(fold));
    ABSL_ASSIGN_OR_RETURN(const bool changed_below, ForEachSubgraph(model_, graph, fold_below));
    return changed || changed_below;
  }

 private:
  const Graph* ConstantBranch(const Graph& graph, NodeId id, Constants& constants) const {
    const Node& node = graph.node(id);
    if (node.subgraphs.empty() || node.inputs.empty()) return nullptr;
    const Tensor* const condition = Trace(graph, node.inputs[0].source, constants);
    const auto branch = condition != nullptr ? BranchTaken(node, *condition) : std::nullopt;
    if (!branch || *branch >= node.subgraphs.size()) return nullptr;
    const GraphId taken = node.subgraphs[*branch].id;
    return model_.contains(taken) ? &model_.graph(taken) : nullptr;
  }

  Model& model_;
  Effects effects_;
};

}  // namespace

absl::StatusOr<bool> FoldConditions(Model& model) {
  ConditionFolder folder(model);
  return ForEachTopGraph(model, [&](Graph& graph) { return folder.FoldIn(graph, {}); });
}

}  // namespace graphport
