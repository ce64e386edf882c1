#include "graphport/tools/python/finish_edits.h"

#include <algorithm>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "graphport/converters/ops/type_algebra.h"
#include "graphport/ir/boundary.h"
#include "graphport/tools/pipeline/type_inference.h"

namespace graphport::python {
namespace {

bool HasUntypedSource(const Graph& graph, const Input& input) {
  return input.source && graph.output(input.source).type == nullptr;
}

// The declared type was that of the result's former value, and stays as far as it may.
const Type* TypeOfResult(const Type* declared, const Type* inferred, Pool& pool) {
  if (inferred == nullptr) return declared;
  const bool still_holds = declared != nullptr && declared->kind == inferred->kind &&
                           declared->element == inferred->element &&
                           ops::ShapesAgree(*declared, *inferred);
  return still_holds ? declared : ops::Canonical(inferred, pool);
}

absl::Status TypeResults(Model& model) {
  Graph& root = model.root();
  const NodeId list = OutputNodeOf(root);
  const auto is_open = [&](const Input& result) { return HasUntypedSource(root, result); };
  if (list == kNoNode || std::ranges::none_of(root.node(list).inputs, is_open)) {
    return absl::OkStatus();
  }
  std::vector<const Type*> inferred(root.node(list).inputs.size());
  const auto note = [&](Graph& graph, NodeId id, ValueStates inputs, ValueStates /*outputs*/) {
    if (&graph != &root || id != list) return;
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (inputs[i] != nullptr) inferred[i] = inputs[i]->type;
    }
  };
  absl::Status status = InferTypes(model, DeclaredTypes::kInputsOnly, note);
  for (uint32_t i = 0; i < inferred.size(); ++i) {
    const Input& result = root.node(list).inputs[i];
    if (!is_open(result)) continue;
    const Type* const type = TypeOfResult(result.type, inferred[i], model.pool());
    if (type == nullptr && !status.ok()) return status;
    root.SetType(SlotId{list, i}, type);
  }
  return absl::OkStatus();
}

void KeepInputNames(Graph& root) {
  absl::flat_hash_set<std::string_view> names;
  for (const NodeId input : InputsOf(root)) names.insert(root.node(input).name);
  for (const NodeId id : root.nodes()) {
    const Node& node = root.node(id);
    if (node.role != Role::kInput && !node.name.empty() && names.contains(node.name)) {
      root.Rename(id, absl::StrCat(node.name, "_", node.type));
    }
  }
}

}  // namespace

absl::Status FinishEdits(Model& model) {
  if (!model.root().edited()) return absl::OkStatus();
  if (model.family() == Family::kOnnx) return TypeResults(model);
  KeepInputNames(model.root());
  return absl::OkStatus();
}

}  // namespace graphport::python
