#include <iostream>
#include <memory>

#include "absl/status/status_macros.h"
#include "graphport/tools/cli/output_options.h"
#include "graphport/tools/tuning/split_files.h"

namespace graphport::cli {
namespace {

using Paths = std::vector<std::filesystem::path>;

struct Arguments {
  Paths paths;
  PolicyOptions policy;
  SaveOptions save;
  bool is_partitioned = false;
  bool keeps_place_holders = false;
};

absl::StatusOr<Paths> Split(const Arguments& arguments) {
  const Paths inputs(arguments.paths.begin(), arguments.paths.end() - 1);
  const std::filesystem::path& folder = arguments.paths.back();
  if (arguments.is_partitioned)
    return tuning::SplitPartitionedFiles(inputs, folder, arguments.save);
  if (inputs.size() != 1)
    return absl::InvalidArgumentError(
        "split takes one model and a folder, unless it is --partitioned");
  ABSL_ASSIGN_OR_RETURN(const tuning::Policy policy, arguments.policy.Parse());
  return tuning::SplitFile(
      inputs[0], folder, policy,
      arguments.keeps_place_holders ? tuning::PartForm::kPlaceHolders : tuning::PartForm::kRunnable,
      arguments.save);
}

absl::StatusOr<ExitStatus> Run(const Arguments& arguments) {
  ABSL_ASSIGN_OR_RETURN(const Paths files, Split(arguments));
  for (const std::filesystem::path& file : files) std::cout << file.native() << "\n";
  return kSuccess;
}

}  // namespace

Command AddSplit(CLI::App& app) {
  const auto arguments = std::make_shared<Arguments>();
  CLI::App& command = *app.add_subcommand(
      "split", "Cut a model into runnable parts, and list them in the order in which they run");
  command
      .add_option(
          "PATHS", arguments->paths,
          "The model, and then the folder for its parts. Parts that the folder had are replaced")
      ->required()
      ->expected(2, -1)
      ->option_text(" ");
  arguments->policy.AddTo(command);
  command.add_flag("--placeholders", arguments->keeps_place_holders,
                   "Leave each cut as an End and a PlaceHolder. Such parts neither run nor merge");
  command
      .add_flag("--partitioned", arguments->is_partitioned,
                "The inputs are the End and PlaceHolder parts of a graph that GE has cut")
      ->excludes("--parts", "--by", "--placeholders");
  AddFormat(command, arguments->save, "The parts' format (default: the input's)");
  AddWeightPlacement(command, arguments->save);
  command.footer(
      "Examples:\n"
      "  graphport split model.onnx parts --parts 4\n"
      "  graphport split model.air parts --by types=Conv2D,MatMulV2 --to ge-text\n"
      "  graphport split --partitioned partition_*.txt parts");
  return {&command, [arguments] { return Run(*arguments); }};
}

}  // namespace graphport::cli
