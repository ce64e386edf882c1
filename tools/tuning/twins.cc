#include "graphport/tools/tuning/twins.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <set>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "graphport/converters/ge/fields.h"
#include "graphport/converters/io/mapped_file.h"
#include "graphport/converters/io/scratch_folder.h"
#include "graphport/converters/model_io.h"
#include "graphport/converters/onnx/fields.h"
#include "graphport/converters/wire/reader.h"
#include "graphport/ir/names.h"
#include "graphport/tools/tuning/canonical_order.h"
#include "graphport/tools/tuning/record.h"

namespace graphport::tuning {
namespace {

namespace fs = std::filesystem;

using LabelMaps =
    std::array<absl::flat_hash_map<std::string_view, std::string_view>, kLabelKindCount>;

std::string Digest(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return absl::StrCat(absl::Hex(hash.high64, absl::kZeroPad16),
                      absl::Hex(hash.low64, absl::kZeroPad16));
}

// Going through a file leaves out nothing that a tuner could see.
absl::StatusOr<std::string> DigestAsSaved(Model model, const fs::path& scratch) {
  ABSL_ASSIGN_OR_RETURN(const ScratchFolder folder, ScratchFolder::Create(scratch));
  const Format format = model.family() == Family::kGe ? Format::kGeText : Format::kOnnx;
  ABSL_RETURN_IF_ERROR(
      Save(std::move(model), folder.path() / "part", {format, WeightPlacement::kExternal}));
  std::set<fs::path> files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder.path())) {
    if (entry.is_regular_file()) files.insert(entry.path());
  }
  std::string digests;
  for (const fs::path& path : files) {
    ABSL_ASSIGN_OR_RETURN(const MappedFile file, MapFile(path));
    digests += Digest(file.bytes);
  }
  return Digest(digests);
}

// Whether a field of the node's rest only names its neighbours, or says where it came from.
bool IsRemark(const Node& node, const wire::Field& field) {
  constexpr uint32_t kOnnxDocString = 6;
  if (node.family() == Family::kGe) {
    return (field.number == ge_io::OpField::kInput && !field.bytes.empty()) ||
           (field.number >= ge_io::OpField::kInputName &&
            field.number <= ge_io::OpField::kDstIndex);
  }
  return node.role == Role::kOperator &&
         (field.number == kOnnxDocString || field.number == onnx_io::NodeField::kMetadata);
}

// Gives the node the number and the remarks of `other`.
void TakeRemarks(Graph& graph, NodeId id, const Node& other) {
  std::vector<wire::Field> fields;
  for (const wire::Field& field : wire::Fields(graph.node(id).rest)) {
    if (!IsRemark(graph.node(id), field)) fields.push_back(field);
  }
  for (const wire::Field& field : wire::Fields(other.rest)) {
    if (IsRemark(other, field)) fields.push_back(field);
  }
  std::ranges::stable_sort(fields, {}, &wire::Field::number);
  std::string rest;
  for (const wire::Field& field : fields) rest += field.whole;
  graph.SetRest(id, rest);
  graph.SetNumber(id, other.number);
}

void TakeRemarks(Model& result, const Model& twin) {
  absl::flat_hash_map<std::pair<std::string_view, std::string_view>, const Node*> nodes;
  for (const GraphId graph_id : twin.graphs()) {
    const Graph& graph = twin.graph(graph_id);
    for (const NodeId id : graph.nodes())
      nodes[{graph.header().name, KeyOf(graph.node(id))}] = &graph.node(id);
  }
  for (const GraphId graph_id : result.graphs()) {
    Graph& graph = result.graph(graph_id);
    for (const NodeId id : graph.nodes()) {
      const auto found = nodes.find(std::pair(graph.header().name, KeyOf(graph.node(id))));
      TakeRemarks(graph, id, found != nodes.end() ? *found->second : Node());
    }
  }
}

}  // namespace

absl::StatusOr<Identity> Identify(Model part, const fs::path& scratch) {
  Identity identity;
  LabelMaps numbers;
  PutInCanonicalOrder(part);
  Relabel(part, [&](LabelKind kind, std::string_view label) {
    const auto index = static_cast<size_t>(kind);
    std::string_view& number = numbers[index][label];
    if (number.empty()) {
      number = part.pool().Copy(absl::StrCat("label", index, "_", identity.labels[index].size()));
      identity.labels[index].emplace_back(label);
    }
    return number;
  });
  for (const GraphId graph_id : part.graphs()) {
    Graph& graph = part.graph(graph_id);
    graph.header().attributes = WithoutRecord(graph.header().attributes, part.pool());
    graph.set_edited(true);
    for (const NodeId id : graph.nodes()) {
      TakeRemarks(graph, id, Node());
      graph.RemoveAttribute(id, kProducerOutput);
    }
  }
  ABSL_ASSIGN_OR_RETURN(identity.digest, DigestAsSaved(std::move(part), scratch));
  return identity;
}

std::string DigestOf(const Identity& identity, const std::vector<std::string>& words) {
  std::string text = identity.digest;
  const auto add = [&](const std::vector<std::string>& list) {
    for (const std::string& item : list) absl::StrAppend(&text, item.size(), ":", item);
    text += ';';
  };
  std::ranges::for_each(identity.labels, add);
  add(words);
  return Digest(text);
}

absl::Status HandOver(Model& result, const Identity& from, const Identity& to, const Part& twin) {
  LabelMaps labels;
  NameSet taken(result.pool());
  for (size_t kind = 0; kind < kLabelKindCount; ++kind) {
    for (size_t i = 0; i < from.labels[kind].size(); ++i) {
      labels[kind][from.labels[kind][i]] = result.pool().Copy(to.labels[kind].at(i));
      taken.Claim(to.labels[kind][i]);
    }
  }
  const bool is_twin = &from != &to;
  Relabel(result, [&](LabelKind kind, std::string_view label) {
    std::string_view& known = labels[static_cast<size_t>(kind)][label];
    if (known.empty()) known = is_twin ? taken.Fresh(label) : label;
    return known;
  });
  if (is_twin) TakeRemarks(result, twin.model);
  ABSL_ASSIGN_OR_RETURN(const Record record, ReadRecord(twin.model));
  WriteRecord(record, result);
  return absl::OkStatus();
}

}  // namespace graphport::tuning
