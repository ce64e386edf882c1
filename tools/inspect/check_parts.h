// The checks that CheckModel runs. Each takes a model that may be broken, and adds to a report.
#pragma once

#include <utility>

#include "absl/container/flat_hash_set.h"
#include "graphport/tools/inspect/check.h"

namespace graphport::checks {

using NodeSet = absl::flat_hash_set<std::pair<GraphId, NodeId>>;

// Among the nodes of each graph, and among the calls of functions.
void FindCycles(const Model& model, CheckReport& report);

// Nodes and graphs of one name, and ONNX values that hide one of an outer graph.
void FindNameClashes(const Model& model, CheckReport& report);

// Edges whose two ends have different types.
void CompareEdgeTypes(const Model& model, CheckReport& report);
bool OnnxTypesConflict(const Type* a, const Type* b);

// Required attributes and inputs of GE's operators. GE's ONNX-shaped view omits some attributes.
void CheckGeSignatures(const Model& model, bool is_view, CheckReport& report);

// Hands libonnx's checker one node, value or short tensor at a time. Returns the nodes that it
// rejects.
NodeSet RunOnnxChecker(const Model& model, CheckReport& report);

// Operands that an operator does not take, and declared types that inference contradicts. This one
// needs a model that loads without findings.
void CheckOnnxTypes(Model model, const NodeSet& malformed, CheckReport& report);

// A model that is not `sound` is only searched for operators that have no rule.
void TryTranslation(const Model& model, bool sound, CheckReport& report);

// Whether GE has chosen a kernel for the node, and whether it has also compiled that.
inline bool HasKernel(const Node& node) {
  return node.attributes.Has("imply_type") || node.attributes.Has("_fe_imply_type");
}
inline bool IsCompiled(const Node& node) {
  return node.attributes.Has("tvm_magic") || node.attributes.Has("fusion_scope");
}

template <typename Visit>
void ForEachNode(const Model& model, Visit visit) {
  for (const GraphId id : model.graphs()) {
    const Graph& graph = model.graph(id);
    for (const NodeId node : graph.nodes()) visit(graph, node);
  }
}

}  // namespace graphport::checks
