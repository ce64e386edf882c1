#include "absl/strings/str_cat.h"
#include "graphport/converters/ops/ge_signatures.h"
#include "graphport/converters/ops/view_losses.h"
#include "graphport/tools/inspect/check_parts.h"

namespace graphport::checks {
namespace {

// Why a healthy file may lack the attribute; empty if it may not.
std::string_view ExcuseFor(const Node& node, std::string_view kind, bool is_view) {
  if (IsCompiled(node)) return " (its kernel is already compiled)";
  const bool may_be_empty_list = kind.ends_with('s');
  if (node.attributes.Has(ops::kViewLevelLabel) || (is_view && may_be_empty_list)) {
    return " (an ONNX-shaped view may omit it)";
  }
  return "";
}

void FindMissingAttributes(const Graph& graph, NodeId id, const ops::GeSignature& signature,
                           bool is_view, CheckReport& report) {
  const Node& node = graph.node(id);
  for (const ops::GeSignature::DeclaredAttribute& attribute : signature.attributes) {
    if (!attribute.is_required || node.attributes.Has(attribute.name)) continue;
    const std::string_view excuse = ExcuseFor(node, attribute.kind, is_view);
    const std::string message =
        absl::StrCat("it lacks the required attribute ", Quote(attribute.name), excuse);
    (excuse.empty() ? report.faults : report.notes)
        .push_back({CheckKind::kMissingAttribute, FindingAt(graph, id, message)});
  }
}

// Only ahead of the first optional or repeated port does a slot's number tell its port.
void FindMissingInputs(const Graph& graph, NodeId id, const ops::GeSignature& signature,
                       CheckReport& report) {
  const Node& node = graph.node(id);
  // These declare an input that never has an edge.
  if (node.role != Role::kOperator || signature.type == "Variable" ||
      signature.type == "PlaceHolder") {
    return;
  }
  for (size_t i = 0; i < signature.inputs.size(); ++i) {
    if (signature.inputs[i].arity != ops::GeSignature::Arity::kRequired) return;
    const bool has_slot = i < node.inputs.size();
    // Loading has reported a slot that has a name and no edge.
    if (has_slot && (node.inputs[i].source || !node.inputs[i].name.empty())) continue;
    const bool is_normal = i != 0 && (!has_slot || HasKernel(node) || IsCompiled(node));
    const std::string message =
        absl::StrCat("nothing feeds the required input ", i, ", ", Quote(signature.inputs[i].name),
                     is_normal ? " (GE turns some inputs into attributes)" : "");
    (is_normal ? report.notes : report.faults)
        .push_back({CheckKind::kMissingInput, FindingAt(graph, id, message)});
  }
}

}  // namespace

void CheckGeSignatures(const Model& model, bool is_view, CheckReport& report) {
  Pool pool;
  ops::GeSignatures signatures(pool);
  ForEachNode(model, [&](const Graph& graph, NodeId id) {
    const Node& node = graph.node(id);
    // A FrameworkOp follows its framework's signature, and so is not looked into.
    const ops::GeSignature* const signature =
        node.family() == Family::kGe ? signatures.Find(node.type) : nullptr;
    if (signature == nullptr) return;
    FindMissingAttributes(graph, id, *signature, is_view, report);
    FindMissingInputs(graph, id, *signature, report);
  });
}

}  // namespace graphport::checks
