#include "graphport/converters/ge_view/writer.h"

#include <deque>
#include <memory>
#include <utility>
#include <vector>

#include "absl/status/status_macros.h"
#include "graphport/converters/ge_view/fields.h"
#include "graphport/converters/ge_view/node_writer.h"
#include "graphport/converters/io/parallel.h"
#include "graphport/converters/mapping/batches.h"
#include "graphport/ir/boundary.h"
#include "graphport/ir/finding.h"

namespace graphport::ge_view {
namespace {

using onnx_io::AttributeField;
using onnx_io::GraphField;
using onnx_io::NodeField;
using onnx_io::TypeDetailField;
using wire::Writer;

constexpr int64_t kIrVersion = 6;

// As GE does, this runs the dimensions of all the node's outputs together.
void WriteTensorType(const Node& node, Writer& out) {
  const Type* const last = node.outputs.back().type;
  if (last != nullptr && onnx_io::IsOnnxType(last->element))
    out.Int(TypeDetailField::kElement, static_cast<int>(last->element));
  const auto write_dim = [&](int64_t size) {
    out.Message(TypeDetailField::kDim, [&] { out.Int(TypeDetailField::kDimValue, size); });
  };
  out.Message(TypeDetailField::kShape, [&] {
    for (const Output& output : node.outputs) {
      if (output.type == nullptr || !output.type->shape) {
        write_dim(ge_io::kUnknownRank);
        continue;
      }
      for (const Dim& dim : *output.type->shape) write_dim(dim.size);
    }
  });
}

void WriteListed(uint32_t number, const Node& node, Writer& out) {
  out.Message(number, [&] {
    out.Bytes(onnx_io::ValueInfoField::kName, node.name);
    if (node.outputs.empty()) return;
    out.Message(onnx_io::ValueInfoField::kType, [&] {
      out.Message(onnx_io::TypeField::kTensor, [&] { WriteTensorType(node, out); });
    });
  });
}

void WriteHeader(const Graph& graph, const std::vector<NodeId>& inputs, Writer& out) {
  out.Bytes(GraphField::kName, graph.header().name);
  for (const NodeId id : inputs) WriteListed(GraphField::kInput, graph.node(id), out);
  for (const ValueId value : graph.header().listed_outputs)
    WriteListed(GraphField::kOutput, graph.node(value.node), out);
}

absl::StatusOr<std::vector<Writer>> WriteNodes(const Graph& graph,
                                               std::deque<NodeWriter>& writers) {
  const std::vector<NodeId> nodes = graph.nodes();
  std::vector<absl::Status> results(nodes.size());
  std::vector<Writer> runs;
  EncodeInBatches(nodes.size(), runs, [&](size_t index, int worker, Writer& run) {
    run.Message(GraphField::kNode,
                [&] { results[index] = writers[worker].Write(graph, nodes[index], run); });
  });
  for (size_t i = 0; i < nodes.size(); ++i) {
    if (!results[i].ok()) return ErrorAt(graph, nodes[i], std::string(results[i].message()));
  }
  return runs;
}

// The result borrows from `nodes`.
Writer SubgraphNode(const Graph& graph, const std::vector<Writer>& nodes) {
  std::vector<std::string_view> pieces;
  for (const Writer& run : nodes) run.AppendPieces(pieces);
  Writer out;
  const Writer::Mark node = out.Begin(GraphField::kNode);
  out.Bytes(NodeField::kName, graph.header().name);
  out.Bytes(NodeField::kOpType, kSubgraphType);
  out.Message(NodeField::kAttribute, [&] {
    out.Bytes(AttributeField::kName, "graph");
    out.Message(AttributeField::kG, [&] {
      for (const std::string_view piece : pieces) out.RawBorrowed(piece);
      WriteHeader(graph, InputsOf(graph), out);
    });
    out.Int(AttributeField::kType, Kind::kGraph);
  });
  out.End(node);
  return out;
}

}  // namespace

absl::Status CheckNodes(const Model& model) {
  for (const GraphId graph_id : model.graphs()) {
    const Graph& graph = model.graph(graph_id);
    for (const NodeId id : graph.nodes()) {
      if (graph.node(id).family() == Family::kGe) continue;
      return ErrorAt(graph, id,
                     "GE's ONNX-shaped view cannot carry an ONNX node; translate all nodes, or "
                     "write GE text");
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<wire::OutputDocument> Export(Model& model, const WeightFiles& files) {
  std::deque<NodeWriter> writers;
  for (int i = 0; i < ThreadCount(); ++i) writers.emplace_back(files);
  wire::OutputDocument document;
  document.fields.Int(onnx_io::ModelField::kIrVersion, kIrVersion);
  document.fields.Bytes(onnx_io::ModelField::kProducerName, kProducer);
  std::vector<Writer>& root = document.graphs.emplace_back();
  ABSL_ASSIGN_OR_RETURN(root, WriteNodes(model.root(), writers));
  for (const GraphId id : model.graphs()) {
    if (id == model.root().id()) continue;
    ABSL_ASSIGN_OR_RETURN(std::vector<Writer> nodes, WriteNodes(model.graph(id), writers));
    const auto kept = std::make_shared<std::vector<Writer>>(std::move(nodes));
    model.pool().Keep(kept);
    root.push_back(SubgraphNode(model.graph(id), *kept));
  }
  // GE lists no inputs for the root.
  WriteHeader(model.root(), {}, root.emplace_back());
  for (const NodeWriter& writer : writers) model.pool().Share(writer.pool());
  return document;
}

}  // namespace graphport::ge_view
