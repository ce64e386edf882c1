#include "graphport/converters/ops/source_constants.h"

#include "graphport/converters/ge/external_constants.h"
#include "graphport/converters/ops/dense_tensors.h"
#include "graphport/converters/ops/stored_layouts.h"
#include "graphport/ir/boundary.h"

namespace graphport::ops {

Value SourceConstant(Translator& translator, const Graph& graph, NodeId id, std::string_view name) {
  const Node& node = graph.node(id);
  OutputGraphs& output = translator.output();
  Pool& pool = output.pool();
  name = pool.Copy(name);
  if (node.family() == Family::kOnnx) {
    const auto sparse = node.attributes.Get<const SparseTensor*>(kValue);
    const Tensor* const tensor = sparse
                                     ? Densify(**sparse, pool)
                                     : node.attributes.Get<const Tensor*>(kValue).value_or(nullptr);
    Require(tensor != nullptr && tensor->type->element != ElementType::kUndefined,
            "its element type is not known");
    return output.NewConstant(tensor, name);
  }
  const Tensor* const tensor = ConstantOf(node);
  const Type* const described = node.outputs.empty() ? nullptr : node.outputs[0].type;
  const Type* descriptor = tensor != nullptr ? tensor->type : described;
  if (tensor == nullptr && node.type == "FileConstant")
    descriptor = ge_io::FileConstantType(node, pool);
  Require(descriptor != nullptr && descriptor->element != ElementType::kUndefined,
          "it has neither a value nor a type");
  // The tensor's own descriptor often lacks the origin view that the output's has.
  if (described != nullptr && !IsRearranged(*descriptor) && IsRearranged(*described) &&
      described->shape == descriptor->shape) {
    Type both = *described;
    both.element = descriptor->element;
    descriptor = pool.Intern(both);
  }
  // An absent weight is asked of the user in the layout that they know.
  if (tensor == nullptr || tensor->payload.absent()) {
    return output.NewConstant(pool.NewTensor(output.descriptors().LogicalType(*descriptor), {}),
                              name);
  }
  Builder builder(translator);
  return FromStoredLayout(builder, output.NewConstant(tensor, name), *descriptor, graph,
                          node.outputs.empty() ? ValueId() : ValueId{id, 0});
}

}  // namespace graphport::ops
