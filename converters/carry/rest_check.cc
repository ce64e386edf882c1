#include "graphport/converters/carry/rest_check.h"

#include <algorithm>
#include <array>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "graphport/converters/ge/fields.h"
#include "graphport/converters/ge/op_decoder.h"
#include "graphport/converters/onnx/fields.h"
#include "graphport/converters/wire/binary.h"

namespace graphport::carry {
namespace {

using Names = absl::flat_hash_set<std::string_view>;

struct Form {
  std::string_view message;
  std::array<uint32_t, 7> modelled;
};

Form FormOf(Part part) {
  using Op = ge_io::OpField;
  using GeGraph = ge_io::GraphField;
  using onnx_io::FunctionField, onnx_io::GraphField, onnx_io::ModelField, onnx_io::NodeField;
  switch (part) {
    case Part::kGeModel:
      return {"ge.proto.ModelDef", {wire::kGraphField, ge_io::ModelField::kAttr}};
    case Part::kGeGraph:
      return {"ge.proto.GraphDef", {GeGraph::kName, GeGraph::kOp, GeGraph::kAttr}};
    case Part::kGeOp:
      return {"ge.proto.OpDef",
              {Op::kName, Op::kType, Op::kAttr, Op::kId, Op::kInputDesc, Op::kOutputDesc,
               Op::kSubgraphName}};
    case Part::kOnnxModel:
      return {"onnx.ModelProto",
              {wire::kGraphField, ModelField::kOpsetImport, ModelField::kFunctions}};
    case Part::kOnnxOpset:
      return {"onnx.OperatorSetIdProto", {}};
    case Part::kOnnxGraph:
      return {"onnx.GraphProto",
              {GraphField::kNode, GraphField::kInitializer, GraphField::kSparseInitializer}};
    case Part::kOnnxFunction:
      return {"onnx.FunctionProto",
              {FunctionField::kInput, FunctionField::kOutput, FunctionField::kNode,
               FunctionField::kOpsetImport, FunctionField::kAttributeProto}};
    default:
      return {"onnx.NodeProto", {NodeField::kInput, NodeField::kOutput, NodeField::kAttribute}};
  }
}

bool SpellsItsInputs(const Graph& graph, NodeId id) {
  const Node& node = graph.node(id);
  if (wire::FindField(node.rest, ge_io::OpField::kInput).number == 0) return true;
  std::vector<ge_io::Reference> slots;
  Names controls;
  for (const wire::Field& field : wire::Fields(node.rest)) {
    if (field.number != ge_io::OpField::kInput) continue;
    const ge_io::Reference reference = ge_io::ParseReference(field.bytes);
    if (reference.output == ge_io::Reference::kControl) {
      controls.insert(reference.node);
    } else {
      slots.push_back(reference);
    }
  }
  slots.resize(std::max(slots.size(), node.inputs.size()));
  for (size_t i = 0; i < slots.size(); ++i) {
    const ValueId source = i < node.inputs.size() ? node.inputs[i].source : ValueId();
    if (slots[i].is_connected != static_cast<bool>(source)) return false;
    if (source &&
        (slots[i].node != graph.node(source.node).name || slots[i].output != source.index))
      return false;
  }
  Names sources;
  for (const NodeId from : graph.control_inputs(id)) sources.insert(graph.node(from).name);
  return controls == sources;
}

bool ListsNameItsNodes(const Graph& graph) {
  Names unfound;
  for (const wire::Field& field : wire::Fields(graph.header().rest)) {
    if (field.number != ge_io::GraphField::kInput && field.number != ge_io::GraphField::kOutput)
      continue;
    const ge_io::Reference reference = ge_io::ParseReference(field.bytes);
    if (reference.is_connected) unfound.insert(reference.node);
  }
  if (unfound.empty()) return true;
  for (const NodeId id : graph.nodes()) unfound.erase(graph.node(id).name);
  return unfound.empty();
}

}  // namespace

bool IsRest(std::string_view bytes, Part part) {
  const Form form = FormOf(part);
  if (!wire::Validate(bytes, form.message).ok()) return false;
  uint32_t last = 0;
  for (const wire::Field& field : wire::Fields(bytes)) {
    if (field.number < last || std::ranges::count(form.modelled, field.number) != 0) return false;
    last = field.number;
  }
  return true;
}

bool RestsSpellTheEdges(const Graph& graph) {
  return ListsNameItsNodes(graph) && std::ranges::all_of(graph.nodes(), [&](NodeId id) {
           return graph.node(id).family() != Family::kGe || SpellsItsInputs(graph, id);
         });
}

}  // namespace graphport::carry
