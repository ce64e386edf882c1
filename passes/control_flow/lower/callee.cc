#include "graphport/passes/control_flow/lower/callee.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "graphport/ir/boundary.h"
#include "graphport/ir/finding.h"
#include "graphport/ir/query/subgraphs.h"

namespace graphport::control_flow {
namespace {

int64_t OperandOf(const Node& owner, const Node& input, int64_t position) {
  if (const auto bound = input.attributes.Get<int64_t>(kParentIndex)) return *bound;
  return OwnerInputForArgument(owner, input.attributes.Get<int64_t>("index").value_or(position));
}

}  // namespace

absl::StatusOr<Callee> BindCallee(const Model& model, const Graph& graph, NodeId owner,
                                  size_t subgraph, size_t result_count) {
  const Node& node = graph.node(owner);
  if (subgraph >= node.subgraphs.size() || node.subgraphs[subgraph].id == kNoGraph)
    return ErrorAt(graph, owner, absl::StrCat("its subgraph ", subgraph, " is missing"));
  const Graph& inner = model.graph(node.subgraphs[subgraph].id);
  constexpr uint32_t kUnbound = UINT32_MAX;
  Callee callee{.graph = &inner,
                .operand_of_input = std::vector(inner.id_limit(), kUnbound),
                .input_of_operand = std::vector(node.inputs.size(), kNoNode),
                .result_positions = std::vector(result_count, kUnbound),
                .hands_on = std::vector<bool>(result_count),
                .reads = std::vector<bool>(node.inputs.size())};
  int64_t position = 0;
  for (const NodeId id : InputsOf(inner)) {
    const Node& input = inner.node(id);
    const auto operand = static_cast<size_t>(OperandOf(node, input, position++));
    if (operand >= node.inputs.size() || input.outputs.size() != 1 || input.type != "Data")
      return ErrorAt(inner, id, "it does not stand for an input of its graph's owner");
    callee.operand_of_input[IndexOf(id)] = operand;
    callee.input_of_operand[operand] = id;
    if (input.outputs[0].used() || !inner.control_inputs(id).empty() ||
        !inner.control_outputs(id).empty())
      callee.reads[operand] = true;
  }

  const std::vector<ValueId> results = ResultsOf(inner);
  const NodeId list = OutputNodeOf(inner);
  if (results.size() != result_count) {
    return ErrorAt(
        inner, list,
        absl::StrCat("it gives ", results.size(), " results where its owner needs ", result_count));
  }
  const std::vector<SlotId> slots = ResultSlotsOf(inner);
  for (uint32_t i = 0; i < results.size(); ++i) {
    const size_t output = i < slots.size() ? StoredBindingOf(inner, slots[i]).value_or(i) : i;
    if (!results[i] || output >= result_count ||
        std::exchange(callee.result_positions[output], i) != kUnbound)
      return ErrorAt(inner, list, "its results are not bound to its owner's outputs one to one");
    const uint32_t operand = callee.operand_of_input[IndexOf(results[i].node)];
    if (operand != kUnbound) callee.reads[operand] = true;
    callee.hands_on[output] = operand == output;
  }
  return callee;
}

}  // namespace graphport::control_flow
