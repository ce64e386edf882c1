#include "graphport/tools/inspect/extract.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "absl/status/status_macros.h"
#include "graphport/converters/io/file_error.h"
#include "graphport/converters/watched_inputs.h"
#include "graphport/ir/boundary.h"
#include "graphport/ir/query/subgraphs.h"
#include "graphport/ir/text_form.h"
#include "graphport/passes/cleanup/functions.h"
#include "graphport/tools/inspect/extract_copy.h"
#include "graphport/tools/inspect/extract_types.h"
#include "graphport/tools/inspect/selection_names.h"
#include "graphport/tools/pipeline/convert.h"

namespace graphport {
namespace {

ExtractReport Describe(const Graph& source, const SelectedPart& part, const PartCopy& copy) {
  const Graph& graph = copy.model.root();
  ExtractReport report{.graph = std::string(source.header().name)};
  report.operators = std::ranges::count_if(graph.nodes(), [&](NodeId id) {
    return graph.node(id).role == Role::kOperator && !HoldsConstant(graph.node(id));
  });
  for (const auto& [origin, id] : copy.inputs) {
    const bool is_named = report.inputs.size() < part.cuts.size();
    const Node& node = graph.node(id);
    report.inputs.push_back({LabelOf(graph, id), NameOfValue(source, origin),
                             ToText(node.outputs[0].type),
                             !part.cuts.empty() && !is_named && !node.attributes.Has(kValue)});
  }
  for (const auto& [origin, slot] : copy.results) {
    const Input& input = graph.input(slot);
    report.outputs.push_back(
        {NameOfValue(graph, input.source), NameOfValue(source, origin), ToText(input.type)});
  }
  return report;
}

absl::StatusOr<Model> ExtractAs(Family family, const Model& model, const Selection& selection,
                                const ExtractFileOptions& options, ExtractReport& report) {
  ExtractOptions extract = options.extract;
  extract.report = &report;
  ABSL_ASSIGN_OR_RETURN(Model part, Extract(model, selection, extract));
  const ConvertOptions convert{.translate = options.translate,
                               .strip_weights = options.strip_weights};
  ABSL_ASSIGN_OR_RETURN(const ConvertReport conversion, ConvertModel(part, family, convert));
  std::ranges::move(ToNotes(conversion), std::back_inserter(report.notes));
  return part;
}

}  // namespace

absl::StatusOr<Model> Extract(const Model& model, const Selection& selection,
                              const ExtractOptions& options) {
  if (!selection.names_a_part() && selection.graph.empty()) {
    return absl::InvalidArgumentError(
        "say what to extract, with --inputs, --outputs, --start, --end, --around or --graph");
  }
  ABSL_ASSIGN_OR_RETURN(const SelectedPart part, Select(model, selection));
  const Graph& source = model.graph(part.graph);
  if (OutermostGraph(model, source).header().is_function) {
    return ErrorAt(source, kNoNode,
                   "a function has other types and attributes in each call; select the node that "
                   "calls it, or first convert with --passes inline-calls");
  }
  PartCopy copy = CopyPart(model, part);
  if (copy.results.empty() && copy.model.family() == Family::kOnnx)
    return ErrorAt(source, kNoNode, "the selection computes no tensor");
  std::vector<std::string> notes;
  ABSL_RETURN_IF_ERROR(TypeBoundary(model, source, options, copy, notes));
  RemoveUnusedFunctions(copy.model);
  if (options.report != nullptr) {
    *options.report = Describe(source, part, copy);
    options.report->notes = std::move(notes);
  }
  return std::move(copy.model);
}

absl::StatusOr<ExtractReport> ExtractFile(const std::filesystem::path& input,
                                          const std::filesystem::path& output,
                                          const Selection& selection,
                                          const ExtractFileOptions& options) {
  ABSL_ASSIGN_OR_RETURN(const Format format,
                        options.save.format ? *options.save.format : FormatOfName(output));
  WatchedInputs inputs;
  ABSL_ASSIGN_OR_RETURN(const Model model,
                        inputs.Load(input, {.allow_missing_weights = options.strip_weights}));
  ExtractReport report;
  absl::StatusOr<Model> part = ExtractAs(FamilyOf(format), model, selection, options, report);
  if (!part.ok()) return InFile(input, part.status());
  ABSL_RETURN_IF_ERROR(inputs.Save(*std::move(part), output, options.save));
  return report;
}

}  // namespace graphport
