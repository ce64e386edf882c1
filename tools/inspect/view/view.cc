#include "graphport/tools/inspect/view/view.h"

#include <optional>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "graphport/converters/io/file_error.h"
#include "graphport/converters/io/output_file.h"
#include "graphport/converters/model_io.h"
#include "graphport/tools/inspect/inferred_types.h"
#include "graphport/tools/inspect/view/collapse.h"
#include "graphport/tools/inspect/view/dot.h"
#include "graphport/tools/inspect/view/gather.h"
#include "graphport/tools/inspect/view/graphviz.h"

namespace graphport {
namespace {

// For a report on a copy of `later` that has the same names, and other ids.
void PlaceByName(const Model& earlier, const Model& later, DiffReport& report) {
  using Key = std::pair<std::string_view, std::string_view>;
  const auto key_of = [](const Model& model, GraphId graph, NodeId id) {
    return Key(graph == model.root().id() ? "" : model.graph(graph).header().name,
               model.graph(graph).node(id).name);
  };
  absl::flat_hash_map<Key, NodePlace> places;
  report.statuses.resize(later.id_limit());
  for (const GraphId graph : later.graphs()) {
    report.statuses[IndexOf(graph)].resize(later.graph(graph).id_limit(), DiffStatus::kSame);
    for (const NodeId id : later.graph(graph).nodes())
      places[key_of(later, graph, id)] = {graph, id};
  }
  report.successors.resize(earlier.id_limit());
  for (const GraphId graph : earlier.graphs()) {
    std::vector<NodePlace>& successors = report.successors[IndexOf(graph)];
    successors.resize(earlier.graph(graph).id_limit());
    for (const NodeId id : earlier.graph(graph).nodes())
      successors[IndexOf(id)] = places[key_of(earlier, graph, id)];
  }
  for (NodeDiff& change : report.nodes) {
    if (!change.after) continue;
    const auto place = places.find(Key(change.after->subgraph, change.after->name));
    if (place == places.end() || place->second.id == kNoNode) continue;
    change.after->graph = place->second.graph;
    change.after->id = place->second.id;
    report.statuses[IndexOf(place->second.graph)][IndexOf(place->second.id)] = change.status;
  }
}

absl::StatusOr<PictureFormat> PictureFormatOf(const std::filesystem::path& path) {
  const std::string extension = absl::AsciiStrToLower(path.extension().native());
  if (extension == ".svg") return PictureFormat::kSvg;
  if (extension == ".dot" || extension == ".gv") return PictureFormat::kDot;
  return InFile(path, absl::InvalidArgumentError("a picture's name ends in .svg, .dot or .gv"));
}

absl::StatusOr<Drawing> Draw(const Model& model, PictureFormat format, const Selection& selection,
                             const ViewOptions& options, std::optional<DiffReport> diff) {
  ABSL_ASSIGN_OR_RETURN(const SelectedPart part, Select(model, selection));
  if (options.earlier != nullptr && !diff) diff = Diff(*options.earlier, model);
  const std::optional<Model> typed = WithInferredTypes(model);
  view::Picture picture = view::Gather({.model = typed ? *typed : model,
                                        .part = part,
                                        .is_whole = !selection.names_a_part(),
                                        .options = options,
                                        .diff = diff ? &*diff : nullptr});
  view::Collapse(picture, options.max_nodes);
  Drawing drawing{view::ToDot(picture), picture.notes};
  if (format == PictureFormat::kSvg) {
    ABSL_ASSIGN_OR_RETURN(drawing.text, view::LayOutAsSvg(drawing.text, options.timeout_seconds));
  }
  return drawing;
}

}  // namespace

absl::StatusOr<Drawing> View(const Model& model, PictureFormat format, const Selection& selection,
                             const ViewOptions& options) {
  return Draw(model, format, selection, options, std::nullopt);
}

absl::StatusOr<Drawing> ViewFile(const std::filesystem::path& input,
                                 const std::filesystem::path& output, const Selection& selection,
                                 const ViewOptions& options, const std::filesystem::path& earlier) {
  ABSL_ASSIGN_OR_RETURN(const PictureFormat format, PictureFormatOf(output));
  Findings findings;
  ABSL_ASSIGN_OR_RETURN(const Model model,
                        Load(input, {.allow_missing_weights = true, .findings = &findings}));
  ViewOptions complete = options;
  complete.findings = &findings;
  std::optional<Model> other;
  std::optional<DiffReport> diff;
  if (!earlier.empty()) {
    Findings unshown;
    ABSL_ASSIGN_OR_RETURN(other,
                          Load(earlier, {.allow_missing_weights = true, .findings = &unshown}));
    complete.earlier = &*other;
    // This knows what each kind of file cannot hold, but may describe a conversion of the input.
    absl::StatusOr<DiffReport> report = DiffFiles(earlier, input);
    if (report.ok() && report->statuses.empty() && model.family() == other->family())
      PlaceByName(*other, model, *report);
    if (report.ok() && !report->statuses.empty()) diff = *std::move(report);
  }
  ABSL_ASSIGN_OR_RETURN(OutputFile file, OutputFile::Create(output));
  absl::StatusOr<Drawing> drawing = Draw(model, format, selection, complete, std::move(diff));
  if (!drawing.ok()) return InFile(input, drawing.status());
  ABSL_RETURN_IF_ERROR(file.Write({drawing->text}));
  ABSL_RETURN_IF_ERROR(file.Commit());
  return drawing;
}

}  // namespace graphport
