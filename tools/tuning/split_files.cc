#include "graphport/tools/tuning/split_files.h"

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "graphport/converters/io/file_error.h"
#include "graphport/tools/pipeline/translation.h"
#include "graphport/tools/tuning/merge.h"
#include "graphport/tools/tuning/part_files.h"
#include "graphport/tools/tuning/record.h"
#include "graphport/tools/tuning/runnable_form.h"

namespace graphport::tuning {
namespace {

namespace fs = std::filesystem;

absl::StatusOr<std::vector<fs::path>> SaveAndList(std::vector<Part> parts, const fs::path& folder,
                                                  Format format, WeightPlacement weights,
                                                  const WatchedInputs& inputs = {}) {
  std::vector<fs::path> files;
  files.reserve(parts.size());
  for (const Part& part : parts)
    files.push_back(folder / absl::StrCat(part.name, ExtensionOf(format)));
  ABSL_RETURN_IF_ERROR(SaveParts(std::move(parts), folder, format, weights, inputs));
  return files;
}

absl::StatusOr<std::vector<Part>> SplitFor(Format format, Model model, const Policy& policy,
                                           PartForm form) {
  if (format == Format::kGeOnnx) {
    return absl::InvalidArgumentError("parts in GE's ONNX-shaped view could not be merged");
  }
  ABSL_RETURN_IF_ERROR(MoveRecordFromMetadata(model));
  ABSL_RETURN_IF_ERROR(RaiseAndTranslate(model, FamilyOf(format)).status());
  return Split(std::move(model), policy, form);
}

}  // namespace

absl::StatusOr<std::vector<fs::path>> SplitModel(Model model, const fs::path& folder,
                                                 const Policy& policy, PartForm form,
                                                 const SaveOptions& options) {
  const Format format = options.format.value_or(FormatOf(model.family(), /*is_binary=*/true));
  ABSL_ASSIGN_OR_RETURN(std::vector<Part> parts, SplitFor(format, std::move(model), policy, form));
  return SaveAndList(std::move(parts), folder, format, options.weights);
}

absl::StatusOr<std::vector<fs::path>> SplitFile(const fs::path& input, const fs::path& folder,
                                                const Policy& policy, PartForm form,
                                                const SaveOptions& options) {
  Format format{};
  WatchedInputs inputs;
  ABSL_ASSIGN_OR_RETURN(Model model, inputs.Load(input, {.format = &format}));
  format = options.format.value_or(format);
  absl::StatusOr<std::vector<Part>> parts = SplitFor(format, std::move(model), policy, form);
  if (!parts.ok()) return InFile(input, parts.status());
  return SaveAndList(*std::move(parts), folder, format, options.weights, inputs);
}

absl::StatusOr<std::vector<fs::path>> SplitPartitionedFiles(const std::vector<fs::path>& inputs,
                                                            const fs::path& folder,
                                                            const SaveOptions& options) {
  Format format{};
  std::vector<Part> parts;
  WatchedInputs watched;
  for (const fs::path& input : inputs) {
    ABSL_ASSIGN_OR_RETURN(Model model, watched.Load(input, {.format = &format}));
    parts.push_back({input, std::move(model)});
  }
  ABSL_ASSIGN_OR_RETURN(parts, MakePartitionRunnable(std::move(parts)));
  format = options.format.value_or(format);
  if (format != Format::kGeText && format != Format::kAir)
    return absl::InvalidArgumentError(
        "parts that GE has cut can be written only as ge-text or air");
  return SaveAndList(std::move(parts), folder, format, options.weights, watched);
}

absl::Status MergeFiles(const std::vector<fs::path>& parts, const fs::path& output,
                        const SaveOptions& options) {
  ABSL_ASSIGN_OR_RETURN(const Format format,
                        options.format ? *options.format : FormatOfName(output));
  WatchedInputs inputs;
  ABSL_ASSIGN_OR_RETURN(std::vector<Part> loaded, LoadParts(parts, &inputs));
  ABSL_ASSIGN_OR_RETURN(Model model, Merge(std::move(loaded)));
  ABSL_RETURN_IF_ERROR(RaiseAndTranslate(model, FamilyOf(format)).status());
  return inputs.Save(std::move(model), output, options);
}

}  // namespace graphport::tuning
