#include "graphport/tools/tuning/bench.h"

#include <iostream>
#include <memory>

#include "absl/status/status_macros.h"
#include "graphport/converters/ops/input_shapes.h"
#include "graphport/tools/cli/json.h"
#include "graphport/tools/cli/output_options.h"

namespace graphport::cli {
namespace {

struct Arguments {
  std::vector<std::filesystem::path> files;
  std::string input_shapes;
  SaveOptions save;
  tuning::BenchOptions options;
  bool json = false;
};

Json Problem(std::string_view text) { return text.empty() ? Json() : JsonText(text); }

Json ToJson(const tuning::Timing& timing) {
  Json json = {{"name", JsonText(timing.name)},
               {"operators", timing.operators},
               {"inputs", Json::array()},
               {"notes", timing.notes},
               {"latency", nullptr},
               {"problem", Problem(timing.latency.status().message())}};
  for (const auto& [name, type] : timing.inputs)
    json["inputs"].push_back({{"name", JsonText(name)}, {"type", type}});
  if (timing.latency.ok()) {
    json["latency"] = {{"first_ms", timing.latency->first * 1e3},
                       {"median_ms", timing.latency->median * 1e3},
                       {"p95_ms", timing.latency->p95 * 1e3}};
  }
  return json;
}

Json ToJson(const tuning::ModelBench& model) {
  Json json = ToJson(model.whole);
  json["ratio"] = model.ratio ? Json(*model.ratio) : Json();
  for (const tuning::Step& step : model.steps) {
    json["steps"].push_back({{"name", step.name},
                             {"ms", step.seconds * 1e3},
                             {"peak_bytes", step.peak_bytes},
                             {"problem", Problem(step.problem)}});
  }
  json["split_problem"] = Problem(model.parts.status().message());
  json["parts"] = Json::array();
  if (!model.parts.ok()) return json;
  for (const tuning::Timing& part : *model.parts) {
    json["parts"].push_back(ToJson(part));
    json["parts"].back()["share"] = ShareOf(part, *model.parts);
  }
  return json;
}

absl::StatusOr<ExitStatus> Run(Arguments& arguments) {
  tuning::BenchOptions& options = arguments.options;
  options.format = arguments.save.format;
  ABSL_ASSIGN_OR_RETURN(options.input_shapes, ParseInputShapes(arguments.input_shapes));
  ABSL_ASSIGN_OR_RETURN(const std::vector<tuning::ModelBench> models,
                        tuning::Bench(arguments.files, options));
  if (!arguments.json) {
    std::cout << ToText(models, options);
    return kSuccess;
  }
  Json json = {{"threads", options.threads}, {"warmup", options.warmup}, {"runs", options.runs}};
  for (const tuning::ModelBench& model : models) json["models"].push_back(ToJson(model));
  Print(json);
  return kSuccess;
}

}  // namespace

Command AddBench(CLI::App& app) {
  constexpr int kMostRuns = 10'000'000;
  const auto arguments = std::make_shared<Arguments>();
  tuning::BenchOptions& options = arguments->options;
  CLI::App& command = *app.add_subcommand(
      "bench", "Time graphport's steps on models, and their runs in ONNX Runtime");
  command.add_option("IN", arguments->files, "Models in any format. Ratios are to the first")
      ->required()
      ->option_text("...");
  command.add_option("--passes", options.passes, "Passes to time, as for convert")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->option_text("A,B");
  AddFormat(command, arguments->save,
            "The format to translate to and save (default: air for ONNX, onnx for GE)");
  command.add_option("--parts", options.parts, "Also time each model in so many parts")
      ->option_text("N")
      ->check(CLI::PositiveNumber);
  command.add_option("--runs", options.runs, "Timed runs (default: 20)")
      ->option_text("N")
      ->check(CLI::Range(1, kMostRuns));
  command.add_option("--warmup", options.warmup, "Runs before those (default: 3)")
      ->option_text("N")
      ->check(CLI::Range(0, kMostRuns));
  command
      .add_option("--threads", options.threads,
                  "ONNX Runtime's threads (default: the cores, at most 8)")
      ->option_text("N")
      ->check(CLI::Range(1, 1024));
  AddInputShapes(command, arguments->input_shapes);
  command.add_flag("--json", arguments->json, "Report as JSON");
  command.footer(
      "Examples:\n"
      "  graphport bench model.onnx tuned.onnx --input-shape \"images:1,3,224,224\"\n"
      "  graphport bench model.onnx --parts 8 --threads 1\n"
      "  graphport bench dump.txt --passes next-iteration --to ge-text --json");
  return {&command, [arguments] { return Run(*arguments); }};
}

}  // namespace graphport::cli
