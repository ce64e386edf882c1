#include "graphport/converters/ge/exporter.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <deque>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/status/status_macros.h"
#include "graphport/converters/ge/encoder.h"
#include "graphport/converters/ge/external_constants.h"
#include "graphport/converters/ge/fields.h"
#include "graphport/converters/io/parallel.h"
#include "graphport/converters/mapping/batches.h"
#include "graphport/converters/mapping/node_checks.h"
#include "graphport/converters/mapping/rest.h"
#include "graphport/ir/finding.h"

namespace graphport::ge_io {
namespace {

using wire::Writer;

void WriteReference(Writer& out, uint32_t number, std::string_view node, int64_t output) {
  std::array<char, 24> suffix = {':'};
  const char* const end = std::to_chars(&suffix[1], suffix.end(), output).ptr;
  out.Tag(number, wire::WireType::kBytes);
  out.Varint(node.size() + (end - suffix.data()));
  out.Raw(node);
  out.Raw({suffix.data(), end});
}

// What one thread needs to encode nodes.
class OpEncoder {
 public:
  OpEncoder(const Model& model, const WeightFiles& files) : model_(model), files_(files) {}

  const Pool& pool() const { return pool_; }

  void WriteAttributes(Writer& out, uint32_t number, Attributes attributes) {
    for (const Attribute* attribute : attributes) {
      out.Message(number, [&] { EncodeAttribute(*attribute, out, pool_); });
    }
  }

  void WriteOp(Writer& out, const Graph& graph, NodeId id) {
    const Node& node = graph.node(id);
    FieldMerger fields(out, node.rest);
    fields.String(OpField::kName, node.name);
    fields.String(OpField::kType, node.type);
    if (const std::string_view spelled = fields.Replace(OpField::kInput); !spelled.empty()) {
      out.Raw(spelled);
    } else {
      WriteInputs(out, graph, id);
    }
    fields.Before(OpField::kAttr);
    WriteAttributes(out, OpField::kAttr, AttributesForFile(node, files_, pool_));
    fields.Int(OpField::kId, node.number);
    fields.Before(OpField::kInputDesc);
    for (const Input& input : node.inputs) {
      static constexpr Type kNoTensor{.shape = Shape(), .layout = kNoTensorLayout};
      const Type* const type = graph.TypeOf(input);
      WriteType(out, OpField::kInputDesc, type == nullptr && !input.source ? &kNoTensor : type);
    }
    for (const Output& output : node.outputs) WriteType(out, OpField::kOutputDesc, output.type);
    for (const Subgraph& subgraph : node.subgraphs) {
      out.Bytes(OpField::kSubgraphName, subgraph.id != kNoGraph
                                            ? model_.graph(subgraph.id).header().name
                                            : subgraph.missing_name);
    }
    fields.Finish();
  }

 private:
  static void WriteInputs(Writer& out, const Graph& graph, NodeId id) {
    const Node& node = graph.node(id);
    const auto is_connected = [](const Input& input) { return static_cast<bool>(input.source); };
    if (graph.control_inputs(id).empty() && std::ranges::none_of(node.inputs, is_connected)) return;
    for (const Input& input : node.inputs) {
      if (input.source) {
        WriteReference(out, OpField::kInput, graph.node(input.source.node).name,
                       input.source.index);
      } else {
        out.Bytes(OpField::kInput, "");
      }
    }
    for (const NodeId from : graph.control_inputs(id)) {
      WriteReference(out, OpField::kInput, graph.node(from).name, -1);
    }
  }

  void WriteType(Writer& out, uint32_t number, const Type* type) {
    if (type != nullptr && type->spelled_exactly && type->spelling.family == Family::kGe) {
      out.Bytes(number, type->spelling.bytes);
      return;
    }
    const auto [encoded, is_new] = encoded_types_.try_emplace(type);
    if (is_new) {
      Writer descriptor;
      EncodeType(type, descriptor, pool_);
      encoded->second = descriptor.ToString();
    }
    out.Bytes(number, encoded->second);
  }

  const Model& model_;
  const WeightFiles& files_;
  Pool pool_;
  absl::flat_hash_map<const Type*, std::string> encoded_types_;
};

absl::Status CheckAttributes(const Graph& graph, NodeId id, Attributes attributes) {
  for (const Attribute* attribute : attributes) {
    if (CanEncode(*attribute)) continue;
    return ErrorAt(graph, id, "GE has no form for the attribute " + Quote(attribute->name));
  }
  return absl::OkStatus();
}

// Only a lone graph may name subgraphs that are in other files.
absl::Status CheckSubgraphs(const Graph& graph, NodeId id,
                            const absl::flat_hash_set<std::string_view>& graph_names) {
  for (const Subgraph& subgraph : graph.node(id).subgraphs) {
    const std::string_view name = subgraph.missing_name;
    if (subgraph.id == kNoGraph && !name.empty() && !graph_names.contains(name))
      return ErrorAt(graph, id, "the model has no subgraph " + Quote(name));
  }
  return absl::OkStatus();
}

// `encoder_of` gives the encoder for a worker.
std::vector<Writer> WriteGraph(const Graph& graph, absl::FunctionRef<OpEncoder&(int)> encoder_of) {
  const GraphHeader& header = graph.header();
  const std::vector<NodeId> nodes = graph.nodes();
  std::vector<Writer> runs;
  Writer out;
  FieldMerger fields(out, header.rest);
  fields.String(GraphField::kName, header.name);
  const std::string_view spelled_inputs = fields.Replace(GraphField::kInput);
  out.Raw(spelled_inputs);
  for (const NodeId id : spelled_inputs.empty() ? header.listed_inputs : std::vector<NodeId>()) {
    WriteReference(out, GraphField::kInput, graph.node(id).name, 0);
  }
  const std::string_view spelled_outputs = fields.Replace(GraphField::kOutput);
  out.Raw(spelled_outputs);
  for (const ValueId value :
       spelled_outputs.empty() ? header.listed_outputs : std::vector<ValueId>()) {
    WriteReference(out, GraphField::kOutput, graph.node(value.node).name, value.index);
  }
  runs.push_back(std::exchange(out, Writer()));
  EncodeInBatches(nodes.size(), runs, [&](size_t index, int worker, Writer& run) {
    run.Message(GraphField::kOp, [&] { encoder_of(worker).WriteOp(run, graph, nodes[index]); });
  });
  fields.Before(GraphField::kAttr);
  encoder_of(0).WriteAttributes(out, GraphField::kAttr, header.attributes);
  fields.Finish();
  runs.push_back(std::move(out));
  return runs;
}

// The cores share each large graph. Small ones, which make a single batch, go to them in groups.
std::vector<std::vector<Writer>> WriteGraphs(const Model& model, std::deque<OpEncoder>& encoders) {
  constexpr size_t kGroupSize = 64;
  const std::vector<GraphId> ids = model.graphs();
  std::vector<std::vector<Writer>> graphs(ids.size());
  const auto is_small = [&](size_t i) {
    return model.graph(ids[i]).node_count() <= kNodesPerBatch;
  };
  for (size_t i = 0; i < ids.size(); ++i) {
    if (is_small(i)) continue;
    graphs[i] =
        WriteGraph(model.graph(ids[i]), [&](int worker) -> auto& { return encoders[worker]; });
  }
  ParallelFor((ids.size() + kGroupSize - 1) / kGroupSize, [&](size_t group, int worker) {
    for (size_t i = group * kGroupSize; i < std::min(ids.size(), (group + 1) * kGroupSize); ++i) {
      if (!is_small(i)) continue;
      graphs[i] = WriteGraph(model.graph(ids[i]), [&](int) -> auto& { return encoders[worker]; });
    }
  });
  return graphs;
}

}  // namespace

absl::StatusOr<wire::OutputDocument> Export(Model& model, const WeightFiles& files) {
  const std::vector<GraphId> graphs = model.graphs();
  absl::flat_hash_set<std::string_view> graph_names;
  for (const GraphId id : graphs) graph_names.insert(model.graph(id).header().name);
  ABSL_RETURN_IF_ERROR(CheckEachNode(model, [&](const Graph& graph, NodeId id, int /*worker*/) {
    if (id == kNoNode) return CheckAttributes(graph, id, graph.header().attributes);
    absl::Status status = CheckAttributes(graph, id, graph.node(id).attributes);
    if (graphs.size() > 1) status.Update(CheckSubgraphs(graph, id, graph_names));
    return status;
  }));
  ABSL_RETURN_IF_ERROR(CheckAttributes(model.root(), kNoNode, model.attributes));
  std::deque<OpEncoder> encoders;
  for (int i = 0; i < ThreadCount(); ++i) encoders.emplace_back(model, files);
  wire::OutputDocument document;
  document.graphs = WriteGraphs(model, encoders);
  FieldMerger fields(document.fields, model.rest.For(Family::kGe));
  fields.Before(ModelField::kAttr);
  encoders[0].WriteAttributes(document.fields, ModelField::kAttr, model.attributes);
  fields.Finish();
  for (const OpEncoder& encoder : encoders) model.pool().Share(encoder.pool());
  return document;
}

}  // namespace graphport::ge_io
