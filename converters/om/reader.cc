#include "graphport/converters/om/reader.h"

#include <memory>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "graphport/converters/ge/decoder.h"
#include "graphport/converters/ge/fields.h"
#include "graphport/converters/om/compression.h"
#include "graphport/converters/om/container.h"
#include "graphport/converters/wire/binary.h"
#include "graphport/ir/boundary.h"

namespace graphport::om {
namespace {

// Of a TensorDescriptor.
constexpr uint32_t kWeightSizeField = 11;
constexpr uint32_t kDataOffsetField = 18;

std::string_view NameOf(const std::vector<std::string_view>& graph) {
  std::string_view name;
  for (const std::string_view run : graph) {
    const wire::Field field = wire::FindField(run, ge_io::GraphField::kName);
    if (field.number != 0) name = field.bytes;
  }
  return name;
}

void AttachWeights(Graph& graph, std::string_view weights, Findings& findings) {
  ge_io::Decoder decoder(graph.pool(), 0);
  for (const NodeId id : graph.nodes()) {
    const auto stored = graph.node(id).attributes.Get<const Tensor*>(kValue);
    if (graph.node(id).role != Role::kConstant || !stored || !(*stored)->payload.absent()) continue;
    Tensor tensor = **stored;
    const std::string_view descriptor = tensor.type->spelling.bytes;
    const uint64_t offset = wire::FindField(descriptor, kDataOffsetField).varint;
    const uint64_t size = wire::FindField(descriptor, kWeightSizeField).varint;
    if (offset > weights.size() || size > weights.size() - offset) {
      findings.push_back(
          FindingAt(graph, id,
                    absl::StrCat("its ", size, " bytes at offset ", offset, " lie outside the ",
                                 weights.size(), " bytes of weights")));
      continue;
    }
    tensor.payload = decoder.DecodePayload(*tensor.type, weights.substr(offset, size));
    graph.SetAttribute(id, kValue, graph.pool().New(tensor));
  }
}

absl::StatusOr<wire::Document> ReadDefinition(std::string_view definition, Arena& arena) {
  ABSL_ASSIGN_OR_RETURN(wire::Document document,
                        wire::ReadBinary(definition, wire::Root::kGeModel));
  if (document.graphs.empty()) return absl::InvalidArgumentError("it has no graph");
  arena.Keep(document.storage);
  ABSL_RETURN_IF_ERROR(ExpandAttributes(document, arena));
  return document;
}

}  // namespace

absl::StatusOr<DetectedDocument> Read(std::string_view file) {
  ABSL_ASSIGN_OR_RETURN(const std::vector<CompiledModel> models, ReadContainer(file));
  const auto arena = std::make_shared<Arena>();
  wire::Document whole{.storage = arena};
  std::vector<std::string_view> weights_of_graph;
  absl::flat_hash_map<std::string_view, size_t> uncompiled;
  absl::flat_hash_set<std::string_view> compiled;
  for (const CompiledModel& model : models) {
    absl::StatusOr<wire::Document> document = ReadDefinition(model.definition, *arena);
    if (!document.ok()) {
      return absl::Status(
          document.status().code(),
          absl::StrCat("the ModelDef at byte ", model.definition.data() - file.data(),
                       " of this .om model: ", document.status().message()));
    }
    const bool is_first = &model == &models.front();
    if (is_first) whole.fields = document->fields;
    for (std::vector<std::string_view>& graph : document->graphs) {
      const std::string_view name = NameOf(graph);
      size_t place = whole.graphs.size();
      if (is_first) {
        uncompiled[name] = place;
      } else if (!compiled.insert(name).second) {
        return absl::UnimplementedError(
            absl::StrCat("two models in this .om have a graph named ", Quote(name)));
      } else if (const auto found = uncompiled.find(name); found != uncompiled.end()) {
        place = found->second;
      }
      whole.graphs.resize(std::max(whole.graphs.size(), place + 1));
      weights_of_graph.resize(whole.graphs.size());
      whole.graphs[place] = std::move(graph);
      weights_of_graph[place] = model.weights;
    }
  }
  FileDescription description{
      .kind = "compiled .om model",
      .notes = {"Only the graphs and their weights are read, not the kernels and tasks."}};
  if (models.size() > 1) absl::StrAppend(&description.kind, " of ", models.size(), " models");
  return DetectedDocument{.family = Family::kGe,
                          .document = std::move(whole),
                          .is_binary = true,
                          .description = std::move(description),
                          .complete = [weights_of_graph](Model& model, Findings& findings) {
                            const std::vector<GraphId> graphs = model.graphs();
                            for (size_t i = 0; i < graphs.size(); ++i) {
                              AttachWeights(model.graph(graphs[i]), weights_of_graph[i], findings);
                            }
                          }};
}

}  // namespace graphport::om
