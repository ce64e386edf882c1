#include "graphport/tools/tuning/tune.h"

#include <iostream>
#include <memory>

#include "absl/status/status_macros.h"
#include "graphport/converters/io/parallel.h"
#include "graphport/converters/ops/input_shapes.h"
#include "graphport/tools/cli/json.h"
#include "graphport/tools/cli/output_options.h"
#include "graphport/tools/cli/verify_options.h"

namespace graphport::cli {
namespace {

struct Arguments {
  std::filesystem::path input;
  std::filesystem::path output;
  std::string input_shapes;
  PolicyOptions policy;
  tuning::TuneOptions options;
  bool json = false;
};

Json ToJson(const tuning::PartReport& part) {
  const auto text = [](const std::string& value) {
    return value.empty() ? Json() : JsonText(value);
  };
  Json json = {{"name", part.name},
               {"outcome", NameOf(part.outcome)},
               {"replaced", part.is_replaced()},
               {"reason", text(part.reason)},
               {"log", text(part.log)},
               {"twin_of", text(part.twin_of)},
               {"resumed", part.is_resumed},
               {"operators", part.operators},
               {"result_operators", part.result_operators ? Json(*part.result_operators) : Json()},
               {"measurement", nullptr}};
  if (part.race) {
    json["measurement"] = {{"median_ms", part.race->holder_median * 1e3},
                           {"result_median_ms", part.race->challenger_median * 1e3},
                           {"wins", part.race->challenger_wins},
                           {"rounds", runtime::Race::kRounds}};
  }
  return json;
}

absl::StatusOr<ExitStatus> Run(Arguments& arguments) {
  tuning::TuneOptions& options = arguments.options;
  ABSL_ASSIGN_OR_RETURN(options.input_shapes, ParseInputShapes(arguments.input_shapes));
  if (arguments.policy.given()) {
    ABSL_ASSIGN_OR_RETURN(options.policy, arguments.policy.Parse());
  }
  options.progress = [](std::string_view line) { std::cerr << line << "\n"; };
  ABSL_ASSIGN_OR_RETURN(const std::vector<tuning::PartReport> parts,
                        tuning::Tune(arguments.input, arguments.output, options));
  if (!arguments.json) {
    std::cout << ToText(parts);
    return kSuccess;
  }
  Json json = {{"parts", Json::array()}};
  for (const tuning::PartReport& part : parts) json["parts"].push_back(ToJson(part));
  Print(json);
  return kSuccess;
}

}  // namespace

Command AddTune(CLI::App& app) {
  const auto arguments = std::make_shared<Arguments>();
  tuning::TuneOptions& options = arguments->options;
  options.limits.at_once = ThreadCount();
  CLI::App& command = *app.add_subcommand(
      "tune", "Run your tuner on a model's parts, and merge the results that are sound");
  command.add_option("IN", arguments->input, "A model, recognised by its content")
      ->required()
      ->option_text(" ");
  command.add_option("OUT", arguments->output, "The tuned model")->required()->option_text(" ");
  command
      .add_option("--command", options.command,
                  "The tuner, which reads the part {in} and writes {out}. Quotes group words, but "
                  "no shell runs")
      ->required()
      ->option_text("COMMAND");
  arguments->policy.AddTo(command);
  command
      .add_option("-j,--jobs", options.limits.at_once,
                  "Tuners at a time (default: the cores, at most 8)")
      ->option_text("N")
      ->check(CLI::PositiveNumber);
  command
      .add_option("--timeout", options.limits.seconds,
                  "The time limit for each part (default: 3600)")
      ->option_text("SECONDS")
      ->check(CLI::PositiveNumber);
  CLI::Option* const measure =
      command.add_flag("--measure", options.measures,
                       "Take a result only if ONNX Runtime runs it faster beyond the noise");
  command
      .add_flag("--allow-unchecked", options.allows_unchecked,
                "Take a result even if ONNX Runtime cannot run the part to compare their outputs")
      ->excludes(measure);
  command
      .add_option(
          "--work", options.work_folder,
          "Where finished results wait for an interrupted run to resume (default: OUT.work)")
      ->option_text("DIR");
  AddInputShapes(command, arguments->input_shapes);
  AddTolerance(command, options.tolerance);
  AddFormat(command, options.save, "The output's format, if its name does not say");
  AddWeightPlacement(command, options.save);
  command.add_flag("--json", arguments->json, "Report as JSON");
  command.footer(
      "Examples:\n"
      "  graphport tune model.onnx tuned.onnx --command \"onnxslim {in} {out}\"\n"
      "  graphport tune model.onnx tuned.onnx --command \"onnxslim {in} {out}\" --parts 4 "
      "--measure\n"
      "  graphport tune model.air tuned.air --command \"./search {in} -o {out}\" --by "
      "types=Conv2D\n\n"
      "A part whose tuner fails, or whose result differs, stays as it was and is reported.\n"
      "This is not the vendor's on-device search: nothing here runs on an Ascend device.");
  return {&command, [arguments] { return Run(*arguments); }};
}

}  // namespace graphport::cli
