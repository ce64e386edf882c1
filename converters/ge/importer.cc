#include "graphport/converters/ge/importer.h"

#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "graphport/converters/ge/consumer_ranks.h"
#include "graphport/converters/ge/external_constants.h"
#include "graphport/converters/ge/fields.h"
#include "graphport/converters/ge/op_decoder.h"
#include "graphport/converters/io/parallel.h"
#include "graphport/converters/mapping/rest.h"

namespace graphport::ge_io {
namespace {

struct DecodedRun {
  std::string_view bytes;
  std::vector<DecodedOp> ops;
  std::vector<wire::Field> other_fields;
};

void DecodeRuns(std::vector<DecodedRun>& runs, Pool& pool) {
  struct Worker {
    explicit Worker(size_t input_size) : decoder(pool, input_size) {}
    Pool pool;
    Decoder decoder;
  };
  size_t input_size = 0;
  for (const DecodedRun& run : runs) input_size += run.bytes.size();
  std::vector<std::unique_ptr<Worker>> workers(ThreadCount());
  ParallelFor(runs.size(), [&](size_t index, int worker_index) {
    std::unique_ptr<Worker>& worker = workers[worker_index];
    if (!worker) worker = std::make_unique<Worker>(input_size);
    DecodedRun& run = runs[index];
    for (const wire::Field& field : wire::Fields(run.bytes)) {
      if (field.number == GraphField::kOp) {
        run.ops.push_back(DecodeOp(field.bytes, worker->decoder, worker->pool));
      } else {
        run.other_fields.push_back(field);
      }
    }
  });
  for (const std::unique_ptr<Worker>& worker : workers) {
    if (worker) pool.Share(worker->pool);
  }
}

class GraphLinker {
 public:
  GraphLinker(Graph& graph, Decoder& decoder, Findings& findings)
      : graph_(graph), decoder_(decoder), findings_(findings) {}

  // Returns whether the nodes' names are unique.
  bool Link(absl::Span<const DecodedRun> runs) {
    size_t count = 0;
    for (const DecodedRun& run : runs) count += run.ops.size();
    nodes_.reserve(count);
    for (const DecodedRun& run : runs) {
      // Of two nodes with one name, the last gets all the references.
      for (const DecodedOp& op : run.ops) nodes_[op.node->name] = graph_.AdoptNode(op.node);
    }
    ReadHeader(runs);
    uint32_t index = 0;
    for (const DecodedRun& run : runs) {
      for (const DecodedOp& op : run.ops) LinkInputs(NodeId{index++}, op.inputs);
    }
    if (HasConsumerRanks(graph_)) OrderConsumers(graph_);
    return nodes_.size() == count;
  }

 private:
  NodeId Find(NodeId user, std::string_view what, std::string_view text, std::string_view name) {
    const auto found = nodes_.find(name);
    if (found != nodes_.end()) return found->second;
    Report(user, what, Quote(text), " names no node of this graph");
    return kNoNode;
  }

  template <typename... Parts>
  void Report(NodeId node, const Parts&... parts) {
    findings_.push_back(FindingAt(graph_, node, absl::StrCat(parts...)));
  }

  void LinkInputs(NodeId id, StringSpan inputs) {
    uint32_t next_slot = 0;
    for (const std::string_view text : inputs) {
      const Reference reference = ParseReference(text);
      const bool is_control = reference.output == Reference::kControl;
      const uint32_t slot = is_control ? 0 : next_slot++;
      const NodeId from =
          reference.is_connected ? Find(id, "input ", text, reference.node) : kNoNode;
      if (from != kNoNode && is_control) {
        graph_.AddControlEdge(from, id);
      } else if (from != kNoNode) {
        Connect(text, from, reference.output, {id, slot});
      }
      // The name tells a dangling slot from an empty one.
      const bool is_dangling = reference.is_connected && !is_control &&
                               slot < graph_.node(id).inputs.size() &&
                               !graph_.input({id, slot}).source;
      if (is_dangling) graph_.Rename(SlotId{id, slot}, text);
    }
  }

  void Connect(std::string_view text, NodeId from, uint64_t output, SlotId slot) {
    if (output >= graph_.node(from).outputs.size()) {
      Report(slot.node, "input ", Quote(text), " is an output that has no output_desc");
    } else if (slot.index >= graph_.node(slot.node).inputs.size()) {
      Report(slot.node, "input ", Quote(text), " feeds slot ", slot.index,
             ", which has no input_desc");
    } else {
      graph_.Connect({from, static_cast<uint32_t>(output)}, slot);
    }
  }

  // An irregular list also goes in the rest, to be written back as it is.
  void ReadList(const std::vector<wire::Field>& fields, RestCollector& rest) {
    bool is_regular = true;
    for (const wire::Field& field : fields) {
      const bool is_input = field.number == GraphField::kInput;
      const Reference reference = ParseReference(field.bytes);
      const NodeId node = reference.is_connected
                              ? Find(kNoNode, is_input ? "graph input " : "graph output ",
                                     field.bytes, reference.node)
                              : kNoNode;
      const bool is_usable =
          node != kNoNode && reference.output >= 0 && reference.output <= UINT32_MAX;
      is_regular &=
          is_usable && reference.is_as_we_write_it && (!is_input || reference.output == 0);
      if (is_input && node != kNoNode) graph_.header().listed_inputs.push_back(node);
      if (!is_input && is_usable) {
        graph_.header().listed_outputs.push_back({node, static_cast<uint32_t>(reference.output)});
      }
    }
    if (is_regular) return;
    for (const wire::Field& field : fields) rest.Add(field);
  }

  void ReadHeader(absl::Span<const DecodedRun> runs) {
    std::vector<wire::Field> inputs;
    std::vector<wire::Field> outputs;
    std::vector<const Attribute*> attributes;
    RestCollector rest;
    for (const DecodedRun& run : runs) {
      for (const wire::Field& field : run.other_fields) {
        switch (field.number) {
          case GraphField::kName:
            graph_.header().name = field.bytes;
            break;
          case GraphField::kInput:
            inputs.push_back(field);
            break;
          case GraphField::kOutput:
            outputs.push_back(field);
            break;
          case GraphField::kAttr:
            attributes.push_back(decoder_.DecodeAttribute(field.bytes));
            break;
          default:
            rest.Add(field);
        }
      }
    }
    ReadList(inputs, rest);
    ReadList(outputs, rest);
    graph_.header().attributes = graph_.pool().NewAttributes(attributes);
    graph_.header().rest = rest.Finish(graph_.pool());
  }

  Graph& graph_;
  Decoder& decoder_;
  Findings& findings_;
  absl::flat_hash_map<std::string_view, NodeId> nodes_;
};

void AttachSubgraphs(Model& model, Findings& findings) {
  const std::vector<GraphId> graphs = model.graphs();
  // A lone graph may be one part of a model, whose subgraphs are in other files.
  const bool is_whole = graphs.size() > 1;
  absl::flat_hash_map<std::string_view, GraphId> by_name;
  for (const GraphId id : graphs) by_name[model.graph(id).header().name] = id;
  for (const GraphId id : graphs) {
    Graph& graph = model.graph(id);
    for (const NodeId node : graph.nodes()) {
      if (graph.node(node).subgraphs.empty()) continue;
      std::vector<Subgraph> subgraphs;
      absl::flat_hash_set<GraphId> attached;
      for (Subgraph subgraph : graph.node(node).subgraphs) {
        const std::string_view name = subgraph.missing_name;
        if (const auto found = by_name.find(name); !name.empty() && found != by_name.end()) {
          // GE 2020 may list a graph twice on one node. The repeat stays a mere name.
          if (attached.insert(found->second).second) subgraph = {found->second};
        } else if (!name.empty() && is_whole) {
          findings.push_back(FindingAt(graph, node, "the model has no subgraph " + Quote(name)));
        }
        subgraphs.push_back(subgraph);
      }
      model.SetSubgraphs(graph, node, subgraphs);
    }
  }
}

}  // namespace

void Import(const wire::Document& document, WeightReader& weights, Model& model,
            Findings& findings) {
  std::vector<DecodedRun> runs;
  for (const std::vector<std::string_view>& graph : document.graphs) {
    for (const std::string_view bytes : graph) runs.push_back({bytes});
  }
  DecodeRuns(runs, model.pool());

  Decoder decoder(model.pool(), document.fields.size());
  absl::Span<const DecodedRun> left = runs;
  for (size_t index = 0; index < document.graphs.size(); ++index) {
    Graph& graph = index == 0 ? model.root() : model.AddGraph(Family::kGe, "");
    const size_t run_count = document.graphs[index].size();
    const bool has_unique_names = GraphLinker(graph, decoder, findings).Link(left.first(run_count));
    left.remove_prefix(run_count);
    ReadExternalConstants(graph, weights, decoder, findings);
    graph.set_edited(!has_unique_names);
  }
  AttachSubgraphs(model, findings);

  std::vector<const Attribute*> attributes;
  RestCollector rest;
  for (const wire::Field& field : wire::Fields(document.fields)) {
    if (field.number == ModelField::kAttr) {
      attributes.push_back(decoder.DecodeAttribute(field.bytes));
    } else {
      rest.Add(field);
    }
  }
  model.attributes = model.pool().NewAttributes(attributes);
  model.rest = {rest.Finish(model.pool()), Family::kGe};
}

}  // namespace graphport::ge_io
