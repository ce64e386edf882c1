#include "graphport/converters/onnx/exporter.h"

#include <algorithm>
#include <vector>

#include "absl/status/status_macros.h"
#include "graphport/converters/mapping/batches.h"
#include "graphport/converters/mapping/rest.h"
#include "graphport/converters/onnx/control_edges.h"
#include "graphport/converters/onnx/encoder.h"
#include "graphport/converters/onnx/fields.h"
#include "graphport/converters/onnx/value_infos.h"
#include "graphport/ir/boundary.h"
#include "graphport/ir/finding.h"

namespace graphport::onnx_io {
namespace {

using wire::Writer;

void WriteOpsets(const GraphHeader& header, uint32_t number, FieldMerger& outer, Writer& out) {
  outer.Before(number);
  for (const Opset& opset : header.opsets) {
    out.Message(number, [&] {
      FieldMerger fields(out, opset.rest);
      fields.String(OpsetField::kDomain, opset.domain);
      fields.Int(OpsetField::kVersion, opset.version);
      fields.Finish();
    });
  }
}

void WriteControlEdges(const Graph& graph, uint32_t number, FieldMerger& fields, Writer& out) {
  if (graph.control_edge_count() == 0) return;
  fields.Before(number + 1);
  WriteEntry(number, kControlEdgesKey, EncodeControlEdges(graph), out);
}

class GraphWriter {
 public:
  GraphWriter(const Model& model, const WeightFiles& files) : model_(model), files_(files) {}

  // With `runs`, the long lists are encoded on all cores, and `out` takes only the last fields.
  void WriteGraph(const Graph& graph, Writer& out, std::vector<Writer>* runs = nullptr) const {
    const std::vector<NodeId> nodes = graph.nodes();
    const auto for_each_node = [&](auto write) {
      if (runs == nullptr) {
        for (const NodeId id : nodes) write(graph.node(id), out);
        return;
      }
      runs->push_back(std::exchange(out, Writer()));
      EncodeInBatches(nodes.size(), *runs, [&](size_t index, int /*worker*/, Writer& run) {
        write(graph.node(nodes[index]), run);
      });
    };
    FieldMerger fields(out, graph.header().rest);
    for_each_node(
        [&](const Node& node, Writer& run) { WriteNode(GraphField::kNode, graph, node, run); });
    fields.String(GraphField::kName, graph.header().name);
    fields.Before(GraphField::kInitializer);
    for_each_node([&](const Node& node, Writer& run) {
      if (const auto tensor = InitialValue<const Tensor*>(node)) {
        run.Message(GraphField::kInitializer,
                    [&] { EncodeTensor(**tensor, node.outputs[0].name, &files_, run); });
      }
    });
    WriteInputInfos(graph, fields, out);
    WriteResultInfos(graph, fields, out);
    WriteInnerInfos(graph, GraphField::kValueInfo, fields, out);
    fields.Before(GraphField::kSparseInitializer);
    for (const NodeId id : nodes) {
      const Node& node = graph.node(id);
      if (const auto sparse = InitialValue<const SparseTensor*>(node)) {
        out.Message(GraphField::kSparseInitializer,
                    [&] { EncodeSparseTensor(**sparse, node.outputs[0].name, out); });
      }
    }
    WriteControlEdges(graph, GraphField::kMetadata, fields, out);
    fields.Finish();
  }

  void WriteFunction(const Graph& graph, Writer& out) const {
    const GraphHeader& header = graph.header();
    FieldMerger fields(out, header.rest);
    fields.String(FunctionField::kName, header.name);
    fields.Before(FunctionField::kInput);
    for (const NodeId id : InputsOf(graph))
      out.Bytes(FunctionField::kInput, graph.output({id, 0}).name);
    for (const ValueId value : ResultsOf(graph))
      out.Bytes(FunctionField::kOutput, graph.output(value).name);
    fields.Before(FunctionField::kNode);
    for (const NodeId id : graph.nodes())
      WriteNode(FunctionField::kNode, graph, graph.node(id), out);
    WriteOpsets(header, FunctionField::kOpsetImport, fields, out);
    fields.String(FunctionField::kDomain, header.domain);
    for (const Attribute* attribute : header.attributes) {
      out.Message(FunctionField::kAttributeProto,
                  [&] { EncodeAttribute(*attribute, &files_, out, [](size_t) {}); });
    }
    WriteInnerInfos(graph, FunctionField::kValueInfo, fields, out);
    fields.String(FunctionField::kOverload, header.overload);
    WriteControlEdges(graph, FunctionField::kMetadata, fields, out);
    fields.Finish();
  }

 private:
  template <typename T>
  static std::optional<T> InitialValue(const Node& node) {
    if (node.role != Role::kConstant && node.role != Role::kInput) return std::nullopt;
    return node.attributes.Get<T>(kValue);
  }

  void WriteNode(uint32_t number, const Graph& graph, const Node& node, Writer& out) const {
    if (node.role != Role::kOperator) return;
    const Writer::Mark mark = out.Begin(number);
    FieldMerger fields(out, node.rest);
    for (const Input& input : node.inputs.first(node.operand_count())) {
      out.Bytes(NodeField::kInput, input.source ? graph.output(input.source).name : "");
    }
    for (const Output& output : node.outputs) out.Bytes(NodeField::kOutput, output.name);
    fields.String(NodeField::kName, node.name);
    fields.String(NodeField::kOpType, node.type);
    fields.Before(NodeField::kAttribute);
    std::optional<std::string_view> group;
    const auto write_subgraph = [&](size_t index) {
      WriteGraph(model_.graph(node.subgraphs[index].id), out);
    };
    for (const Attribute* attribute : node.attributes) {
      if (IsMetadata(*attribute)) {
        group = attribute->As<std::string_view>();
      } else {
        out.Message(NodeField::kAttribute,
                    [&] { EncodeAttribute(*attribute, &files_, out, write_subgraph); });
      }
    }
    fields.String(NodeField::kDomain, node.dialect == kGeDomainDialect ? kGeDialect : node.dialect);
    if (group) {
      fields.Before(NodeField::kMetadata + 1);
      WriteEntry(NodeField::kMetadata, kParallelGroupKey, *group, out);
    }
    fields.Finish();
    out.End(mark);
  }

  const Model& model_;
  const WeightFiles& files_;
};

absl::Status CheckNode(const Model& model, const Graph& graph, NodeId id) {
  const Node& node = graph.node(id);
  size_t named_subgraphs = 0;
  for (const Attribute* attribute : node.attributes) {
    const auto range = attribute->As<SubgraphRange>();
    if (!CanEncode(*attribute) || (range && range->first + range->count > node.subgraphs.size())) {
      return ErrorAt(graph, id, "ONNX has no form for the attribute " + Quote(attribute->name));
    }
    named_subgraphs += range ? range->count : 0;
  }
  if (node.role == Role::kOperator && node.outputs.empty() &&
      !(graph.control_inputs(id).empty() && graph.control_outputs(id).empty())) {
    return ErrorAt(graph, id, "ONNX cannot record a control edge of a node without outputs");
  }
  const auto exists = [&](const Subgraph& subgraph) { return model.contains(subgraph.id); };
  if (named_subgraphs != node.subgraphs.size() || !std::ranges::all_of(node.subgraphs, exists)) {
    return ErrorAt(graph, id, "each of its subgraphs must exist, and be named by one attribute");
  }
  return absl::OkStatus();
}

// A boundary node is written only as an entry of a list, so without one its value would dangle.
absl::Status CheckGraph(const Model& model, const Graph& graph) {
  std::vector<bool> is_listed(graph.id_limit());
  for (const NodeId id : graph.header().listed_inputs) {
    if (!graph.contains(id)) continue;
    const Role role = graph.node(id).role;
    if (is_listed[IndexOf(id)] || (role != Role::kInput && role != Role::kConstant)) {
      return ErrorAt(graph, id, "it is listed as an input twice, or without being one");
    }
    is_listed[IndexOf(id)] = true;
  }
  for (const NodeId id : graph.nodes()) {
    ABSL_RETURN_IF_ERROR(CheckNode(model, graph, id));
    const Node& node = graph.node(id);
    if (node.role == Role::kInput && !is_listed[IndexOf(id)]) {
      return ErrorAt(graph, id, "it is missing from its graph's list of inputs");
    }
    if (node.role != Role::kConstant) continue;
    if (graph.header().is_function) return ErrorAt(graph, id, "a function has no initializers");
    if (!node.attributes.Get<const Tensor*>(kValue) &&
        !node.attributes.Get<const SparseTensor*>(kValue)) {
      return ErrorAt(graph, id, "an initializer needs a value");
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<wire::OutputDocument> Export(const Model& model, const WeightFiles& files) {
  for (const GraphId id : model.graphs()) ABSL_RETURN_IF_ERROR(CheckGraph(model, model.graph(id)));
  const GraphWriter writer(model, files);
  wire::OutputDocument document;
  std::vector<Writer>& runs = document.graphs.emplace_back();
  Writer last_run;
  writer.WriteGraph(model.root(), last_run, &runs);
  runs.push_back(std::move(last_run));

  Writer& out = document.fields;
  FieldMerger fields(out, model.rest.For(Family::kOnnx));
  WriteOpsets(model.root().header(), ModelField::kOpsetImport, fields, out);
  fields.Before(ModelField::kFunctions);
  for (const GraphId id : model.graphs()) {
    if (!model.graph(id).header().is_function) continue;
    out.Message(ModelField::kFunctions, [&] { writer.WriteFunction(model.graph(id), out); });
  }
  fields.Finish();
  return document;
}

}  // namespace graphport::onnx_io
