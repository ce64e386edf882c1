#include "graphport/tools/pipeline/infer_shapes.h"

#include "absl/status/status_macros.h"
#include "graphport/converters/ops/type_algebra.h"
#include "graphport/tools/pipeline/type_inference.h"

namespace graphport {

absl::StatusOr<bool> InferShapes(Model& model) {
  Pool& pool = model.pool();
  bool changed = false;
  // A type to which nothing is added keeps its spelling, and so its denotations.
  const auto refine = [&](Graph& graph, auto port, const Type* declared, const Type* inferred) {
    declared = ops::Canonical(declared, pool);
    const Type* const type = ops::Canonical(ops::Refine(declared, inferred, pool), pool);
    if (type == declared) return;
    graph.SetType(port, type);
    changed = true;
  };
  const auto record = [&](Graph& graph, NodeId id, ValueStates inputs, ValueStates outputs) {
    const Node& node = graph.node(id);
    if (node.role == Role::kCapture || node.family() != Family::kOnnx) return;
    for (uint32_t i = 0; i < outputs.size(); ++i) {
      const Output& output = node.outputs[i];
      // A type would bring an omitted output into being.
      if (output.used() || !output.name.empty())
        refine(graph, ValueId{id, i}, output.type, outputs[i]->type);
    }
    for (uint32_t i = 0; node.role == Role::kOutput && i < inputs.size(); ++i)
      refine(graph, SlotId{id, i}, graph.TypeOf(node.inputs[i]), inputs[i]->type);
  };
  ABSL_RETURN_IF_ERROR(InferTypes(model, DeclaredTypes::kTrusted, record));
  return changed;
}

}  // namespace graphport
