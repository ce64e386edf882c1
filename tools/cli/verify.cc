#include <algorithm>
#include <iostream>
#include <memory>

#include "absl/status/status_macros.h"
#include "graphport/converters/model_io.h"
#include "graphport/converters/ops/input_shapes.h"
#include "graphport/tools/cli/command.h"
#include "graphport/tools/cli/verify_options.h"

namespace graphport::cli {
namespace {

struct Arguments {
  std::string reference;
  std::string other;
  std::string input_shapes;
  runtime::VerifyOptions options;
  bool json = false;
};

absl::StatusOr<ExitStatus> Run(Arguments& arguments) {
  ABSL_ASSIGN_OR_RETURN(arguments.options.input_shapes, ParseInputShapes(arguments.input_shapes));
  ABSL_ASSIGN_OR_RETURN(Model reference, Load(arguments.reference));
  ABSL_ASSIGN_OR_RETURN(Model other, Load(arguments.other));
  ABSL_ASSIGN_OR_RETURN(const runtime::VerifyReport report,
                        runtime::Verify({arguments.reference, std::move(reference)},
                                        {arguments.other, std::move(other)}, arguments.options));
  std::cout << (arguments.json ? ToJson(report) : ToText(report));
  return report.matches() ? kSuccess : kAnswerIsNo;
}

}  // namespace

std::vector<CLI::Option*> AddTolerance(CLI::App& command, runtime::Tolerance& tolerance) {
  return {
      command
          .add_option("--rtol", tolerance.relative,
                      "Relative tolerance (default: 1e-3; 1e-2 for 16-bit floats)")
          ->option_text("X")
          ->check(CLI::NonNegativeNumber),
      command
          .add_option("--atol", tolerance.absolute,
                      "Absolute tolerance (default: the output's largest value times 1e-5; 1e-3 "
                      "for 16-bit floats)")
          ->option_text("X")
          ->check(CLI::NonNegativeNumber),
  };
}

std::vector<CLI::Option*> AddVerifyOptions(CLI::App& command, runtime::VerifyOptions& options) {
  std::vector<CLI::Option*> added = {
      command
          .add_option("--input", options.input_files,
                      "A .npy or TensorProto file for that input, or for the next; repeatable. "
                      "Inputs without one are random")
          ->option_text("[NAME=]FILE")
          ->allow_extra_args(false),
      command.add_option("--seed", options.seed, "For the random inputs (default: 0)")
          ->option_text("N"),
  };
  std::ranges::copy(AddTolerance(command, options.tolerance), std::back_inserter(added));
  return added;
}

Command AddVerify(CLI::App& app) {
  const auto arguments = std::make_shared<Arguments>();
  CLI::App& command =
      *app.add_subcommand("verify", "Check that two models give the same outputs in ONNX Runtime");
  command.add_option("A", arguments->reference, "The reference model, in any format")
      ->required()
      ->option_text(" ");
  command.add_option("B", arguments->other, "The model to compare with it")
      ->required()
      ->option_text(" ");
  AddVerifyOptions(command, arguments->options);
  AddInputShapes(command, arguments->input_shapes);
  command.add_flag("--json", arguments->json, "Report as JSON");
  command.footer(
      "Examples:\n"
      "  graphport verify resnet50.onnx resnet50.air\n"
      "  graphport verify a.onnx b.onnx --input input_ids=ids.npy --rtol 1e-4\n\n"
      "Exit status: 0 if they match, 1 if they differ, 2 on an error.");
  return {&command, [arguments] { return Run(*arguments); }};
}

}  // namespace graphport::cli
