#include "graphport/tools/tuning/cut_types.h"

#include "absl/status/status_macros.h"
#include "graphport/converters/ops/type_algebra.h"
#include "graphport/tools/pipeline/type_inference.h"

namespace graphport::tuning {

absl::StatusOr<CutTypes> CutTypes::Of(Model& model) {
  CutTypes types(model.root());
  if (model.family() == Family::kGe) return types;
  Pool& pool = model.pool();
  types.inferred_.resize(model.root().id_limit());
  const auto note = [&](Graph& graph, NodeId id, ValueStates /*inputs*/, ValueStates outputs) {
    if (&graph != types.graph_) return;
    const auto own = types.inferred_[IndexOf(id)] = pool.NewArray<const Type*>(outputs.size());
    for (uint32_t i = 0; i < outputs.size(); ++i) {
      // A type to which nothing is added keeps its spelling, and so its denotations.
      const Type* const declared = graph.output({id, i}).type;
      own[i] = outputs[i]->type == ops::Canonical(declared, pool) ? declared : outputs[i]->type;
    }
  };
  ABSL_RETURN_IF_ERROR(InferTypes(model, DeclaredTypes::kTrusted, note));
  return types;
}

const Type* CutTypes::operator[](ValueId value) const {
  return inferred_.empty() ? graph_->output(value).type
                           : inferred_[IndexOf(value.node)][value.index];
}

// ONNX's checker wants this much of an input.
bool CutTypes::CanCut(ValueId value) const {
  if (inferred_.empty()) return true;
  const Type* const type = (*this)[value];
  if (type == nullptr || type->kind == TypeKind::kOpaque) return false;
  return type->is_tensor() ? type->shape && type->element != ElementType::kUndefined
                           : type->contained != nullptr;
}

}  // namespace graphport::tuning
