#include "graphport/converters/convert.h"

#include <utility>

#include "absl/status/status_macros.h"
#include "graphport/converters/io/file_error.h"
#include "graphport/converters/weights/absent_weights.h"

namespace graphport {
namespace {

absl::StatusOr<ConvertReport> Transform(Model& model, Family target,
                                        const ConvertOptions& options) {
  ConvertReport report;
  ABSL_ASSIGN_OR_RETURN(report.translation, Translate(model, target, options.translate));
  if (options.strip_weights) StripWeights(model);
  ABSL_ASSIGN_OR_RETURN(report.weights_made_inputs, TurnAbsentWeightsIntoInputs(model));
  return report;
}

}  // namespace

absl::StatusOr<ConvertReport> Convert(const std::filesystem::path& input,
                                      const std::filesystem::path& output,
                                      const ConvertOptions& options) {
  ABSL_ASSIGN_OR_RETURN(const Format format,
                        options.save.format ? *options.save.format : FormatOfName(output));
  ABSL_ASSIGN_OR_RETURN(Model model, Load(input, {.allow_missing_weights = options.strip_weights}));
  const std::optional<Model> original = options.check ? std::optional(model) : std::nullopt;
  absl::StatusOr<ConvertReport> report = Transform(model, FamilyOf(format), options);
  if (!report.ok()) return InFile(input, report.status());
  if (original) {
    ABSL_RETURN_IF_ERROR(options.check(*original, model));
  }
  ABSL_RETURN_IF_ERROR(Save(std::move(model), output, options.save));
  return report;
}

}  // namespace graphport
