// Builds a GE graph, runs a pass of its own on it, and saves it in both families.
//
//   custom_pass OUT.air OUT.onnx
#include <iostream>

#include "absl/status/status_macros.h"
#include "graphport/converters/model_io.h"
#include "graphport/converters/ops/translate.h"
#include "graphport/ir/edit/graph_builder.h"
#include "graphport/ir/edit/rewire.h"
#include "graphport/ir/query/adjacency.h"
#include "graphport/passes/pass.h"

namespace graphport {
namespace {

// Relu(Relu(x)) is Relu(x).
absl::StatusOr<bool> RemoveSecondRelus(Graph& graph) {
  bool changed = false;
  for (const NodeId id : graph.nodes()) {
    const NodeId producer = ProducerOf(graph, {id, 0});
    if (graph.node(id).type != "Relu" || producer == kNoNode || graph.node(producer).type != "Relu")
      continue;
    ABSL_RETURN_IF_ERROR(Bypass(graph, id));
    graph.EraseNode(id);
    changed = true;
  }
  return changed;
}

absl::Status Run(const char* air_file, const char* onnx_file) {
  Model model(Family::kGe);
  const Type* const matrix = model.pool().TensorType(ElementType::kFloat32, IntSpan{2, 3});
  GraphBuilder builder;
  builder.AddInput(matrix, {{"first"}, {"sum", 1}})
      .AddNode("first", "Relu", 1, {matrix})
      .AddNode("second", "Relu", 1, {matrix})
      .AddNode("sum", "Add", 2, {matrix})
      .Link({"first"}, {"second"})
      .Link({"second"}, {"sum", 0})
      .AddResult({"sum"});
  ABSL_RETURN_IF_ERROR(builder.BuildInto(model.root()));

  const Pass pass{"remove-second-relus", "",
                  [](Model& edited) { return ForEachGraph(edited, RemoveSecondRelus); }};
  ABSL_RETURN_IF_ERROR(RunPasses(model, {pass}).status());

  ABSL_RETURN_IF_ERROR(Save(model, air_file));
  ABSL_RETURN_IF_ERROR(Translate(model, Family::kOnnx).status());
  return Save(model, onnx_file);
}

}  // namespace
}  // namespace graphport

int main(int argc, char** argv) {
  const absl::Status status =
      argc == 3 ? graphport::Run(argv[1], argv[2])
                : absl::InvalidArgumentError("usage: custom_pass OUT.air OUT.onnx");
  if (!status.ok()) std::cerr << status.message() << "\n";
  return status.ok() ? 0 : 2;
}
