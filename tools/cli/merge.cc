#include <memory>

#include "absl/status/status_macros.h"
#include "graphport/tools/cli/output_options.h"
#include "graphport/tools/tuning/part_files.h"
#include "graphport/tools/tuning/split_files.h"

namespace graphport::cli {
namespace {

struct Arguments {
  std::vector<std::filesystem::path> paths;
  SaveOptions save;
};

absl::StatusOr<ExitStatus> Run(const Arguments& arguments) {
  // `merge parts/*` without an output would otherwise overwrite the last part.
  if (tuning::IsPartFile(arguments.paths.back())) {
    return absl::InvalidArgumentError("the last path is the output, but " +
                                      arguments.paths.back().native() + " is named like a part");
  }
  ABSL_RETURN_IF_ERROR(tuning::MergeFiles({arguments.paths.begin(), arguments.paths.end() - 1},
                                          arguments.paths.back(), arguments.save));
  return kSuccess;
}

}  // namespace

Command AddMerge(CLI::App& app) {
  const auto arguments = std::make_shared<Arguments>();
  CLI::App& command =
      *app.add_subcommand("merge", "Join the parts that split or GE made into one model");
  command
      .add_option("PATHS", arguments->paths,
                  "A folder of parts, or the parts in any order; and then the output")
      ->required()
      ->expected(2, -1)
      ->option_text(" ");
  AddFormat(command, arguments->save, "The output's format, if its name does not say");
  AddWeightPlacement(command, arguments->save);
  command.footer("Example:\n  graphport merge parts tuned.onnx");
  return {&command, [arguments] { return Run(*arguments); }};
}

}  // namespace graphport::cli
