#include "graphport/tools/inspect/view/view.h"

#include <optional>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "graphport/converters/io/file_error.h"
#include "graphport/converters/io/output_file.h"
#include "graphport/converters/model_io.h"
#include "graphport/ir/verifier.h"
#include "graphport/tools/inspect/view/collapse.h"
#include "graphport/tools/inspect/view/dot.h"
#include "graphport/tools/inspect/view/gather.h"
#include "graphport/tools/inspect/view/graphviz.h"
#include "graphport/tools/pipeline/infer_shapes.h"

namespace graphport {
namespace {

// ONNX files seldom give the types of inner values. The copy has the same ids.
std::optional<Model> WithInferredTypes(const Model& model) {
  if (model.family() != Family::kOnnx || !Verify(model).empty()) return std::nullopt;
  Model typed = model;
  // Where the model contradicts itself, what it declares is shown.
  InferShapes(typed).status().IgnoreError();
  return typed;
}

absl::StatusOr<PictureFormat> PictureFormatOf(const std::filesystem::path& path) {
  const std::string extension = absl::AsciiStrToLower(path.extension().native());
  if (extension == ".svg") return PictureFormat::kSvg;
  if (extension == ".dot" || extension == ".gv") return PictureFormat::kDot;
  return InFile(path, absl::InvalidArgumentError("a picture's name ends in .svg, .dot or .gv"));
}

}  // namespace

absl::StatusOr<Drawing> View(const Model& model, PictureFormat format, const Selection& selection,
                             const ViewOptions& options) {
  ABSL_ASSIGN_OR_RETURN(const SelectedPart part, Select(model, selection));
  std::optional<DiffReport> diff;
  if (options.earlier != nullptr) diff = Diff(*options.earlier, model);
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
  if (!earlier.empty()) {
    Findings unshown;
    ABSL_ASSIGN_OR_RETURN(other,
                          Load(earlier, {.allow_missing_weights = true, .findings = &unshown}));
    complete.earlier = &*other;
  }
  ABSL_ASSIGN_OR_RETURN(OutputFile file, OutputFile::Create(output));
  absl::StatusOr<Drawing> drawing = View(model, format, selection, complete);
  if (!drawing.ok()) return InFile(input, drawing.status());
  ABSL_RETURN_IF_ERROR(file.Write({drawing->text}));
  ABSL_RETURN_IF_ERROR(file.Commit());
  return drawing;
}

}  // namespace graphport
