#include "graphport/tools/pipeline/convert.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_format.h"
#include "graphport/converters/io/file_error.h"
#include "graphport/converters/ops/blockers.h"
#include "graphport/converters/ops/input_shapes.h"
#include "graphport/converters/watched_inputs.h"
#include "graphport/converters/weights/absent_weights.h"
#include "graphport/tools/pipeline/groups.h"
#include "graphport/tools/pipeline/registry.h"
#include "graphport/tools/pipeline/translation.h"

namespace graphport {
namespace {

absl::Status Dump(Model model, const ConvertOptions& options, int step, std::string_view name) {
  const std::filesystem::path& folder = options.dump_folder;
  std::error_code error;
  create_directories(folder, error);
  const std::string_view extension = model.family() == Family::kGe ? "txt" : "textproto";
  StripWeights(model);
  return Save(std::move(model), folder / absl::StrFormat("%02d_%s.%s", step, name, extension),
              {.on_output = options.save.on_output});
}

class Pipeline {
 public:
  Pipeline(const ConvertOptions& options, Family target)
      : options_(options), translate_(options.translate), target_(target) {
    translate_.input_shapes.clear();
  }

  absl::Status FindPasses() {
    const auto translate = [this](Model& model) -> absl::StatusOr<bool> {
      const Family source = model.family();
      ABSL_RETURN_IF_ERROR(Translate(model));
      return model.family() != source;
    };
    for (const std::string& name : options_.passes) {
      if (name == kTranslateStep) {
        passes_.push_back({kTranslateStep, "", translate});
        continue;
      }
      ABSL_ASSIGN_OR_RETURN(passes_.emplace_back(), FindPass(name));
    }
    return absl::OkStatus();
  }

  absl::StatusOr<ConvertReport> Run(Model& model) {
    ABSL_RETURN_IF_ERROR(ApplyInputShapes(options_.translate.input_shapes, model));
    ABSL_RETURN_IF_ERROR(TagGroups(options_.groups, model));
    int step = 0;
    const auto dump = [&](const PassResult& result, const Model& after) {
      return options_.dump_folder.empty() ? absl::OkStatus()
                                          : Dump(after, options_, ++step, result.name);
    };
    ABSL_ASSIGN_OR_RETURN(report_.passes, RunPasses(model, passes_, dump));
    if (std::ranges::count(options_.passes, kTranslateStep) == 0) {
      ABSL_RETURN_IF_ERROR(Translate(model));
    }
    if (options_.strip_weights) StripWeights(model);
    ABSL_ASSIGN_OR_RETURN(report_.weights_made_inputs, TurnAbsentWeightsIntoInputs(model));
    return std::move(report_);
  }

  // Kept apart, since the errors of passes and files are worded anew.
  const OperatorCounts& blockers() const { return blockers_; }

 private:
  absl::Status Translate(Model& model) {
    absl::StatusOr<TranslateReport> translation = RaiseAndTranslate(model, target_, translate_);
    blockers_ = BlockersOf(translation.status());
    ABSL_ASSIGN_OR_RETURN(report_.translation, std::move(translation));
    return absl::OkStatus();
  }

  const ConvertOptions& options_;
  TranslateOptions translate_;
  Family target_;
  std::vector<Pass> passes_;
  ConvertReport report_;
  OperatorCounts blockers_;
};

}  // namespace

absl::StatusOr<ConvertReport> Convert(const std::filesystem::path& input,
                                      const std::filesystem::path& output,
                                      const ConvertOptions& options) {
  ABSL_ASSIGN_OR_RETURN(const Format format,
                        options.save.format ? *options.save.format : FormatOfName(output));
  Pipeline pipeline(options, FamilyOf(format));
  ABSL_RETURN_IF_ERROR(pipeline.FindPasses());
  WatchedInputs inputs;
  ABSL_ASSIGN_OR_RETURN(Model model,
                        inputs.Load(input, {.allow_missing_weights = options.strip_weights,
                                            .on_weight_file = options.on_weight_file}));
  const std::optional<Model> original = options.check ? std::optional(model) : std::nullopt;
  absl::StatusOr<ConvertReport> report = pipeline.Run(model);
  if (!report.ok()) return WithBlockers(InFile(input, report.status()), pipeline.blockers());
  if (original) {
    ABSL_RETURN_IF_ERROR(options.check(*original, model));
  }
  ABSL_RETURN_IF_ERROR(inputs.Save(std::move(model), output, options.save));
  return report;
}

absl::StatusOr<ConvertReport> ConvertModel(Model& model, Family target,
                                           const ConvertOptions& options) {
  Pipeline pipeline(options, target);
  ABSL_RETURN_IF_ERROR(pipeline.FindPasses());
  return pipeline.Run(model);
}

std::vector<std::string> ToNotes(const ConvertReport& report) {
  std::vector<std::string> notes;
  if (!report.translation.refusals.empty()) {
    notes.push_back("these nodes were carried, not translated:\n" +
                    ToText(report.translation.refusals));
  }
  if (const size_t count = report.weights_made_inputs; count != 0) {
    notes.push_back(absl::StrCat(count, count == 1 ? " absent weight became a graph input"
                                                   : " absent weights became graph inputs"));
  }
  return notes;
}

}  // namespace graphport
