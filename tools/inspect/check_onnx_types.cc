// What ONNX's checker adds with `full_check`, except that it goes on after a fault.
#include <algorithm>
#include <optional>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "graphport/converters/onnx/header.h"
#include "graphport/converters/ops/onnx_schemas.h"
#include "graphport/converters/ops/type_algebra.h"
#include "graphport/ir/text_form.h"
#include "graphport/tools/inspect/check_parts.h"
#include "graphport/tools/pipeline/type_inference.h"

namespace graphport::checks {
namespace {

bool HasNoType(const ops::ValueState* state) { return state != nullptr && state->type == nullptr; }

class TypeChecker {
 public:
  TypeChecker(Model& model, const NodeSet& malformed, CheckReport& report)
      : root_(model.root()),
        pool_(model.pool()),
        opset_(static_cast<int>(
            std::clamp<int64_t>(onnx_io::OpsetOf(root_.header(), "").value_or(0), 0, INT32_MAX))),
        schemas_(pool_),
        malformed_(malformed),
        report_(report) {}

  void Visit(const Graph& graph, NodeId id, ValueStates inputs, ValueStates outputs) {
    const Node& node = graph.node(id);
    if (node.family() != Family::kOnnx || node.role == Role::kCapture) return;
    if (node.role == Role::kOutput) CheckResults(graph, node, inputs);
    const bool is_checked = node.role == Role::kOperator && node.dialect.empty() &&
                            !malformed_.contains({graph.id(), id}) &&
                            std::ranges::none_of(inputs, HasNoType);
    if (is_checked && !CheckOperator(graph, id, inputs, outputs)) {
      for (ops::ValueState* output : outputs) *output = {};
    }
    for (size_t i = 0; i < outputs.size(); ++i)
      AddDeclared(graph, id, node.outputs[i], *outputs[i]);
  }

 private:
  bool CheckOperator(const Graph& graph, NodeId id, ValueStates inputs, ValueStates outputs) {
    const Node& node = graph.node(id);
    const ops::OnnxSchema* const schema = schemas_.Find(node.type, opset_);
    if (schema == nullptr) return true;
    ops::Values operands;
    for (ops::ValueState* input : inputs.first(node.operand_count())) operands.emplace_back(input);
    ops::Types types;
    for (const ops::ValueState* output : outputs) types.push_back(output->type);
    if (const auto error = schemas_.TypeError(*schema, operands, types)) {
      report_.faults.push_back({CheckKind::kOnnxChecker, FindingAt(graph, id, *error)});
      return false;
    }
    if (node.type == "If") return CheckBranches(graph, id);
    if (!node.subgraphs.empty() || !std::ranges::all_of(outputs, HasNoType)) return true;
    // InferTypes gave up on the node, without saying why.
    try {
      schemas_.Infer(*schema, operands, node.attributes, outputs.size());
    } catch (const ops::Refusal& refusal) {
      // Exporters guard such nodes with an If on the very shape.
      const bool always_runs = &graph == &root_;
      const std::string message =
          absl::StrCat(refusal.what(), always_runs ? "" : " (its subgraph may never run)");
      (always_runs ? report_.faults : report_.notes)
          .push_back({CheckKind::kOnnxChecker, FindingAt(graph, id, message)});
    }
    return true;
  }

  bool CheckBranches(const Graph& graph, NodeId id) {
    const Node& node = graph.node(id);
    try {
      ops::Types merged(node.outputs.size());
      for (const Subgraph& branch : node.subgraphs) {
        const ops::Types& results = results_[branch.id];
        ops::Require(results.size() == merged.size(), "the number of its outputs is ",
                     merged.size(), ", but that of a branch is ", results.size());
        for (size_t i = 0; i < merged.size(); ++i) {
          if (results[i] == nullptr) continue;
          merged[i] = merged[i] == nullptr ? results[i] : ops::Widen(merged[i], results[i], pool_);
        }
      }
    } catch (const ops::Refusal& refusal) {
      report_.faults.push_back({CheckKind::kOnnxChecker, FindingAt(graph, id, refusal.what())});
      return false;
    }
    return true;
  }

  // After a contradiction nothing is known of the value, so that its readers are not blamed too.
  void AddDeclared(const Graph& graph, NodeId id, const Output& output, ops::ValueState& state) {
    const Type* const declared = ops::Canonical(output.type, pool_);
    if (OnnxTypesConflict(declared, state.type)) {
      ReportContradiction(graph, id, Quote(output.name), declared, state.type);
      state = {};
    } else {
      state.type = ops::Refine(declared, state.type, pool_);
    }
  }

  void CheckResults(const Graph& graph, const Node& list, ValueStates states) {
    for (size_t i = 0; i < states.size(); ++i) {
      const Input& result = list.inputs[i];
      results_[graph.id()].push_back(states[i] != nullptr ? states[i]->type : nullptr);
      // CompareEdgeTypes reports two declarations that disagree.
      if (states[i] == nullptr || !OnnxTypesConflict(result.type, states[i]->type) ||
          OnnxTypesConflict(result.type, graph.output(result.source).type)) {
        continue;
      }
      ReportContradiction(graph, kNoNode, "the result " + Quote(result.name), result.type,
                          states[i]->type);
    }
  }

  void ReportContradiction(const Graph& graph, NodeId id, std::string_view value,
                           const Type* declared, const Type* inferred) {
    const std::string message = absl::StrCat(value, " is declared as ", ToText(declared),
                                             ", but inference gives ", ToText(inferred));
    report_.faults.push_back({CheckKind::kDescriptor, FindingAt(graph, id, message)});
  }

  const Graph& root_;
  Pool& pool_;
  int opset_;
  ops::OnnxSchemas schemas_;
  absl::flat_hash_map<GraphId, ops::Types> results_;
  const NodeSet& malformed_;
  CheckReport& report_;
};

}  // namespace

void CheckOnnxTypes(Model model, const NodeSet& malformed, CheckReport& report) {
  TypeChecker checker(model, malformed, report);
  const auto visit = [&](Graph& graph, NodeId id, ValueStates inputs, ValueStates outputs) {
    checker.Visit(graph, id, inputs, outputs);
  };
  // Only declarations can make it fail, and the visitor adds those.
  InferTypes(model, DeclaredTypes::kInputsOnly, visit).IgnoreError();
}

}  // namespace graphport::checks
