#include "graphport/tools/inspect/diff/stand_ins.h"

#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "graphport/converters/io/scratch_folder.h"
#include "graphport/converters/model_io.h"
#include "graphport/converters/onnx/header.h"
#include "graphport/converters/weights/absent_weights.h"
#include "graphport/tools/pipeline/translation.h"

namespace graphport::diffing {
namespace {

// Through a file, because exporters fill in names and descriptors, and drop what it cannot hold.
absl::StatusOr<Model> Rewritten(Model model, Format format) {
  ABSL_ASSIGN_OR_RETURN(const ScratchFolder folder, ScratchFolder::Create());
  const std::filesystem::path path = folder.path() / "model";
  ABSL_RETURN_IF_ERROR(Save(std::move(model), path, {.format = format}));
  return Load(path);
}

absl::StatusOr<Model> TranslatedLike(Model model, const Model& other) {
  TranslateOptions options{.mode = TranslateMode::kKnown};
  if (const auto opset = onnx_io::OpsetOf(other.root().header(), "")) options.opset = *opset;
  ABSL_RETURN_IF_ERROR(RaiseAndTranslate(model, other.family(), options).status());
  ABSL_RETURN_IF_ERROR(TurnAbsentWeightsIntoInputs(model).status());
  return Rewritten(std::move(model), FormatOf(other.family(), true));
}

// Keeps the ids. A view of level 3 knows an output only from its readers.
Model Bare(Model model) {
  for (const GraphId graph_id : model.graphs()) {
    Graph& graph = model.graph(graph_id);
    for (const NodeId id : graph.nodes()) {
      const Node& node = graph.node(id);
      graph.SetAttributes(id, {});
      graph.SetRest(id, "");
      uint32_t output_count = 0;
      for (uint32_t i = 0; i < node.inputs.size(); ++i) graph.SetType(SlotId{id, i}, nullptr);
      for (uint32_t i = 0; i < node.outputs.size(); ++i) {
        graph.SetType(ValueId{id, i}, nullptr);
        if (node.outputs[i].used()) output_count = i + 1;
      }
      graph.ResizeOutputs(id, output_count);
    }
  }
  return model;
}

void ForgetIds(DiffNode& node) {
  node.graph = kNoGraph;
  node.id = kNoNode;
}

DiffReport DiffWithStandIn(const Model& a, const Model& b, Side side,
                           const absl::StatusOr<Model>& stand_in, std::string_view what,
                           const DiffOptions& options) {
  const bool is_a = side == kA;
  if (!stand_in.ok()) {
    DiffReport report = DiffAsTheyAre(a, b, options);
    report.notes.push_back(
        absl::StrCat(is_a ? "A" : "B", " has no ", what, ": ", stand_in.status().message()));
    return report;
  }
  DiffReport report = DiffAsTheyAre(is_a ? *stand_in : a, is_a ? b : *stand_in, options);
  report.notes.push_back(absl::StrCat(is_a ? "A" : "B", " was compared as its ", what));
  report.successors.clear();
  if (!is_a) report.statuses.clear();
  for (NodeDiff& node : report.nodes) {
    if (is_a) {
      for (DiffNode& before : node.before) ForgetIds(before);
    } else if (node.after) {
      ForgetIds(*node.after);
    }
  }
  return report;
}

}  // namespace

DiffReport DiffAcrossFamilies(const Model& a, const Model& b, Side side,
                              const DiffOptions& options) {
  const Model& other = side == kA ? b : a;
  return DiffWithStandIn(a, b, side, TranslatedLike(side == kA ? a : b, other),
                         absl::StrCat("translation to ", NameOf(other.family())), options);
}

DiffReport DiffAsViews(const Model& a, const Model& b, Side side, const DiffOptions& options) {
  return DiffWithStandIn(a, b, side, Rewritten(side == kA ? a : b, Format::kGeOnnx),
                         "ONNX-shaped view", options);
}

DiffReport DiffAsBareViews(const Model& a, const Model& b, Side side, const DiffOptions& options) {
  absl::StatusOr<Model> view = Rewritten(side == kA ? a : b, Format::kGeOnnx);
  if (view.ok()) view = Bare(*std::move(view));
  return DiffWithStandIn(Bare(a), Bare(b), side, view, "ONNX-shaped view of level 3", options);
}

}  // namespace graphport::diffing
