#include "graphport/converters/ge_view/reader.h"

#include <atomic>
#include <deque>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "graphport/converters/ge_view/fields.h"
#include "graphport/converters/ge_view/links.h"
#include "graphport/converters/ge_view/node_reader.h"
#include "graphport/converters/io/parallel.h"
#include "graphport/converters/ops/view_losses.h"
#include "graphport/converters/wire/schema.h"

namespace graphport::ge_view {
namespace {

using onnx_io::GraphField;
using onnx_io::NodeField;

// A node that gives only the number of its slots still gets a descriptor for each.
constexpr int64_t kMostGrowth = 16;
constexpr int64_t kFreeGrowth = 16 << 20;

// The type comes before the attributes, which this need not walk.
std::string_view TypeOf(std::string_view node) {
  for (const wire::Field& field : wire::Fields(node)) {
    if (field.number == NodeField::kOpType) return field.bytes;
  }
  return {};
}

// Nothing unless the node stands for a subgraph.
std::optional<std::string_view> SubgraphOf(std::string_view node) {
  if (TypeOf(node) != kSubgraphType) return std::nullopt;
  const wire::Field graph = wire::FindField(wire::FindField(node, NodeField::kAttribute).bytes,
                                            onnx_io::AttributeField::kG);
  return graph.number != 0 ? std::optional(graph.bytes) : std::nullopt;
}

// Some nodes of one graph: a task for one core.
struct Run {
  size_t graph;
  std::vector<std::string_view> nodes;
  size_t size = 0;
  Findings findings;
};

struct Outline {
  std::vector<std::string_view> names;
  std::vector<ListedNodes> lists;
  std::vector<Run> runs;
};

Outline OutlineOf(const wire::Document& view) {
  Outline outline;
  std::deque<std::vector<std::string_view>> graphs = {view.graphs.front()};
  for (size_t graph = 0; graph < graphs.size(); ++graph) {
    std::string_view& name = outline.names.emplace_back();
    ListedNodes& lists = outline.lists.emplace_back();
    outline.runs.push_back({graph});
    for (const std::string_view fields : graphs[graph]) {
      for (const wire::Field& field : wire::Fields(fields)) {
        if (field.number == GraphField::kName) name = field.bytes;
        if (field.number == GraphField::kInput) lists.inputs.emplace_back(field.bytes);
        if (field.number == GraphField::kOutput) lists.outputs.emplace_back(field.bytes);
        if (field.number != GraphField::kNode) continue;
        if (const auto subgraph = SubgraphOf(field.bytes)) {
          graphs.push_back({*subgraph});
          continue;
        }
        if (outline.runs.back().size >= wire::kRunSize) outline.runs.push_back({graph});
        outline.runs.back().nodes.push_back(field.bytes);
        outline.runs.back().size += field.bytes.size();
      }
    }
  }
  return outline;
}

// A view does not state its level. One without any string may be of level 1, but nothing says so.
int LevelOf(const std::vector<NodeReader>& readers) {
  const auto any = [&](auto sign) { return std::ranges::any_of(readers, sign); };
  if (!any(&NodeReader::has_attributes)) return 3;
  return any([](const NodeReader& reader) { return reader.signs().has_strings; }) &&
                 !any([](const NodeReader& reader) { return reader.signs().lacks_tensor_bytes; })
             ? 1
             : 2;
}

FileDescription Describe(int level) {
  FileDescription description{.kind = absl::StrCat("GE ONNX-shaped view, level ", level),
                              .view_level = level};
  std::vector<std::string>& notes = description.notes;
  if (level == 3) {
    notes.emplace_back("level 3 has no attributes, descriptors or weights");
    return description;
  }
  if (level == 2) notes.emplace_back("level 2 has no weights and no string attributes");
  notes.emplace_back(
      "a view has no attributes that hold a data type, bytes, a descriptor, a graph, a map or an "
      "empty list, and none of graphs or of the model");
  notes.emplace_back(
      "a view has no names of output ports, and shows a bool as an int: it stays one where its "
      "operator does not declare it");
  return description;
}

}  // namespace

bool IsView(const wire::Document& document) {
  for (const std::string_view fields : document.graphs.front()) {
    for (const wire::Field& field : wire::Fields(fields)) {
      if (field.number != GraphField::kNode) continue;
      if (TypeOf(field.bytes).starts_with(kTypePrefix))
        return wire::FindField(field.bytes, NodeField::kDomain).bytes.empty();
      return SubgraphOf(field.bytes) &&
             wire::FindField(document.fields, onnx_io::ModelField::kOpsetImport).number == 0;
    }
  }
  // GE also dumps graphs without nodes.
  return wire::FindField(document.fields, onnx_io::ModelField::kProducerName).bytes == kProducer &&
         wire::FindField(document.fields, onnx_io::ModelField::kOpsetImport).number == 0;
}

absl::StatusOr<DetectedDocument> ReadView(const wire::Document& view) {
  Outline outline = OutlineOf(view);
  const auto storage = std::make_shared<std::vector<Buffer>>(outline.runs.size());
  std::vector<NodeReader> readers(ThreadCount());
  std::vector<wire::Writer> writers(ThreadCount());
  std::atomic<int64_t> size_left = kFreeGrowth;
  for (const Run& run : outline.runs) size_left += kMostGrowth * static_cast<int64_t>(run.size);
  ParallelFor(outline.runs.size(), [&](size_t index, int worker) {
    Run& run = outline.runs[index];
    wire::Writer& out = writers[worker];
    out.Clear();
    if (index == 0 || outline.runs[index - 1].graph != run.graph)
      out.Bytes(ge_io::GraphField::kName, outline.names[run.graph]);
    for (const std::string_view node : run.nodes) {
      const size_t before = out.size();
      out.Message(ge_io::GraphField::kOp, [&] { readers[worker].Read(node, out, run.findings); });
      size_left -= static_cast<int64_t>(out.size() - before);
      if (size_left < 0) return;
    }
    std::vector<std::string_view> pieces;
    out.AppendPieces(pieces);
    Buffer& bytes = (*storage)[index];
    bytes.Room(out.size());
    for (const std::string_view piece : pieces) bytes.Append(piece);
  });
  if (size_left < 0) {
    return absl::OutOfRangeError(
        absl::StrCat("the slots and rows that this view counts but does not show would make it ",
                     "more than ", kMostGrowth, " times as large"));
  }

  wire::Document document{.storage = storage};
  document.graphs.resize(outline.names.size());
  Findings problems;
  for (size_t index = 0; index < outline.runs.size(); ++index) {
    Run& run = outline.runs[index];
    document.graphs[run.graph].push_back((*storage)[index].view());
    for (Finding& finding : run.findings)
      problems.emplace_back(std::move(finding)).graph = outline.names[run.graph];
  }
  const int level = LevelOf(readers);
  FileDescription description = Describe(level);
  if (document.graphs.size() > 1)
    description.notes.emplace_back("a view does not say which node owns a subgraph");
  if (std::ranges::any_of(readers, &NodeReader::has_unread_groups))
    description.notes.emplace_back("attribute groups of an unknown form were left unread");
  return DetectedDocument{Family::kGe, std::move(document), false, std::move(description),
                          [level, problems = std::move(problems), lists = std::move(outline.lists)](
                              Model& model, Findings& findings) {
                            findings.insert(findings.begin(), problems.begin(), problems.end());
                            RestoreLinks(lists, model, findings);
                            ops::MarkViewLosses(model, level);
                          }};
}

}  // namespace graphport::ge_view
