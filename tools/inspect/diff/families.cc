#include "graphport/tools/inspect/diff/families.h"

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

// It goes through a file, because exporters fill in names and descriptors.
absl::StatusOr<Model> TranslatedLike(Model model, const Model& other) {
  TranslateOptions options{.mode = TranslateMode::kKnown};
  if (const auto opset = onnx_io::OpsetOf(other.root().header(), "")) options.opset = *opset;
  ABSL_RETURN_IF_ERROR(RaiseAndTranslate(model, other.family(), options).status());
  ABSL_RETURN_IF_ERROR(TurnAbsentWeightsIntoInputs(model).status());
  ABSL_ASSIGN_OR_RETURN(const ScratchFolder folder, ScratchFolder::Create());
  const std::filesystem::path path = folder.path() / "translated";
  ABSL_RETURN_IF_ERROR(Save(std::move(model), path, {.format = FormatOf(other.family(), true)}));
  return Load(path);
}

void ForgetIds(DiffNode& node) {
  node.graph = kNoGraph;
  node.id = kNoNode;
}

}  // namespace

DiffReport DiffAcrossFamilies(const Model& a, const Model& b, Side translated,
                              const DiffOptions& options) {
  const bool is_a = translated == kA;
  const std::string_view side = is_a ? "A" : "B";
  const Model& other = is_a ? b : a;
  const absl::StatusOr<Model> model = TranslatedLike(is_a ? a : b, other);
  if (!model.ok()) {
    DiffReport report = DiffAsTheyAre(a, b, options);
    report.notes.push_back(absl::StrCat(side, " could not be translated to ",
                                        NameOf(other.family()), ": ", model.status().message()));
    return report;
  }
  DiffReport report = DiffAsTheyAre(is_a ? *model : a, is_a ? b : *model, options);
  report.notes.push_back(absl::StrCat("the families differ, so ", side,
                                      " stands for its translation to ", NameOf(other.family())));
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

}  // namespace graphport::diffing
