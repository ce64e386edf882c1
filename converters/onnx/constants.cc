#include "graphport/converters/onnx/constants.h"

#include "graphport/converters/onnx/fields.h"
#include "graphport/converters/wire/reader.h"
#include "graphport/ir/boundary.h"

namespace graphport::onnx_io {

ValueId AddConstant(const Model& model, Graph& graph, const Tensor* tensor, std::string_view name) {
  // Before IR version 4, each initializer is also an input, which a subgraph cannot add.
  const bool is_old =
      wire::FindField(model.rest.For(Family::kOnnx), ModelField::kIrVersion).AsInt() < 4;
  const bool is_operator = graph.header().is_function || (is_old && &graph != &model.root());
  const NodeId id = graph.AddNode({.type = is_operator ? "Constant" : kOnnxInitializer,
                                   .output_count = 1,
                                   .attributes = graph.pool().With({}, kValue, tensor),
                                   .role = is_operator ? Role::kOperator : Role::kConstant});
  if (is_old && !is_operator) graph.header().listed_inputs.push_back(id);
  graph.SetType(ValueId{id, 0}, tensor->type);
  graph.Rename(ValueId{id, 0}, name);
  return {id, 0};
}

}  // namespace graphport::onnx_io
