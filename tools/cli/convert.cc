#include "graphport/tools/pipeline/convert.h"

#include <iostream>
#include <memory>

#include "absl/status/status_macros.h"
#include "absl/strings/str_format.h"
#include "graphport/converters/ops/input_shapes.h"
#include "graphport/tools/cli/command.h"
#include "graphport/tools/cli/convert_options.h"
#include "graphport/tools/cli/output_options.h"
#include "graphport/tools/cli/verify_options.h"

namespace graphport::cli {
namespace {

struct Arguments : ConvertFlags {
  std::string input;
  std::string output;
};

void PrintTimes(const std::vector<PassResult>& passes) {
  for (const PassResult& pass : passes) {
    std::cerr << absl::StrFormat("%9.2f ms  %s%s\n", pass.seconds * 1000, pass.name,
                                 pass.changed ? "" : " (no change)");
  }
}

absl::StatusOr<ExitStatus> Run(Arguments& arguments) {
  ABSL_RETURN_IF_ERROR(arguments.Finish());
  const auto verify = [&](const Model& original, const Model& converted) -> absl::Status {
    ABSL_ASSIGN_OR_RETURN(const runtime::VerifyReport report,
                          runtime::Verify({arguments.input, original},
                                          {arguments.output, converted}, arguments.verify_options));
    std::cerr << ToText(report);
    return report.matches() ? absl::OkStatus() : absl::AbortedError("nothing was written");
  };
  if (arguments.verifies) arguments.options.check = verify;
  const absl::StatusOr<ConvertReport> report =
      Convert(arguments.input, arguments.output, arguments.options);
  if (absl::IsAborted(report.status())) {
    std::cerr << "graphport: " << report.status().message() << "\n";
    return kAnswerIsNo;
  }
  ABSL_RETURN_IF_ERROR(report.status());
  if (arguments.times_passes) PrintTimes(report->passes);
  for (const std::string& note : ToNotes(*report)) std::cerr << "graphport: " << note << "\n";
  return kSuccess;
}

}  // namespace

void ConvertFlags::AddTo(CLI::App& command) {
  AddTranslation(command, options.translate);
  AddWeightPlacementOrStrip(command, options.save, options.strip_weights);
  AddInputShapes(command, input_shapes);
  CLI::Option* const passes =
      command
          .add_option("--passes", options.passes,
                      "Passes to run, before translation unless the list has the step translate")
          ->delimiter(',')
          ->allow_extra_args(false)
          ->option_text("A,B");
  command
      .add_option("--group", options.groups,
                  "Put the nodes whose names contain a match into a group, which the pass "
                  "parallel-group orders. May be repeated")
      ->allow_extra_args(false)
      ->option_text("NAME=REGEX");
  command.add_flag("--time-passes", times_passes, "Print the time of each pass")->needs(passes);
  command
      .add_option("--dump-passes", options.dump_folder,
                  "Write the model after each pass, as text without weights")
      ->option_text("DIR")
      ->needs(passes);
  CLI::Option* const verify = command.add_flag(
      "--verify", verifies,
      "Compare both models in ONNX Runtime first, and write nothing if they differ");
  for (CLI::Option* option : AddVerifyOptions(command, verify_options)) option->needs(verify);
}

absl::Status ConvertFlags::Finish() {
  ABSL_ASSIGN_OR_RETURN(options.translate.input_shapes, ParseInputShapes(input_shapes));
  verify_options.input_shapes = options.translate.input_shapes;
  return absl::OkStatus();
}

Command AddConvert(CLI::App& app) {
  const auto arguments = std::make_shared<Arguments>();
  CLI::App& command = *app.add_subcommand("convert", "Convert a model between ONNX and GE formats");
  command.add_option("IN", arguments->input, "A model, recognised by its content")
      ->required()
      ->option_text(" ");
  command
      .add_option("OUT", arguments->output,
                  "Ends in .onnx, .textproto (ONNX text), .txt (GE text) or .air")
      ->required()
      ->option_text(" ");
  AddFormat(command, arguments->options.save, "The output's format, if its name does not say");
  arguments->AddTo(command);
  command.footer(
      "Examples:\n"
      "  graphport convert resnet50.onnx resnet50.air\n"
      "  graphport convert ge_proto_00000000_graph_0_PreRunBegin.txt model.onnx\n"
      "  graphport convert model.onnx model.txt --input-shape \"images:1,3,640,640\"\n"
      "  graphport convert dump.txt carried.onnx --translate none");
  return {&command, [arguments] { return Run(*arguments); }};
}

}  // namespace graphport::cli
