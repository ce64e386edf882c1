#include "graphport/tools/inspect/extract.h"

#include <iostream>
#include <memory>

#include "absl/status/status_macros.h"
#include "absl/strings/escaping.h"
#include "graphport/converters/ops/input_shapes.h"
#include "graphport/tools/cli/command.h"
#include "graphport/tools/cli/json.h"
#include "graphport/tools/cli/output_options.h"
#include "graphport/tools/cli/selection_options.h"

namespace graphport::cli {
namespace {

struct Arguments {
  std::string input;
  std::string output;
  std::string input_shapes;
  Selection selection;
  ExtractFileOptions options;
  bool json = false;
};

Json ToJson(const ExtractedTensor& tensor) {
  return {{"name", JsonText(tensor.name)},
          {"origin", JsonText(tensor.origin)},
          {"type", JsonText(tensor.type)}};
}

Json ToJson(const ExtractReport& report) {
  Json json = {{"graph", JsonText(report.graph)},
               {"operators", report.operators},
               {"inputs", Json::array()},
               {"outputs", Json::array()}};
  for (const ExtractedTensor& input : report.inputs)
    json["inputs"].emplace_back(ToJson(input))["added"] = input.is_added;
  for (const ExtractedTensor& output : report.outputs) json["outputs"].push_back(ToJson(output));
  return json;
}

void PrintText(const ExtractReport& report) {
  std::cout << report.operators << (report.operators == 1 ? " operator" : " operators")
            << (report.graph.empty() ? "" : " from graph " + Quote(report.graph)) << "\n";
  const auto print = [](std::string_view side, const ExtractedTensor& tensor) {
    std::cout << side << absl::Utf8SafeCEscape(AsUtf8(tensor.name)) << "  " << tensor.type;
    if (tensor.origin != tensor.name && tensor.origin != tensor.name + ":0")
      std::cout << "  from " << Quote(tensor.origin);
    std::cout << "\n";
  };
  for (const ExtractedTensor& input : report.inputs) print("  input   ", input);
  for (const ExtractedTensor& output : report.outputs) print("  output  ", output);
}

absl::StatusOr<ExitStatus> Run(Arguments& arguments) {
  ABSL_ASSIGN_OR_RETURN(arguments.options.extract.input_shapes,
                        ParseInputShapes(arguments.input_shapes));
  ABSL_ASSIGN_OR_RETURN(
      const ExtractReport report,
      ExtractFile(arguments.input, arguments.output, arguments.selection, arguments.options));
  for (const ExtractedTensor& input : report.inputs) {
    if (input.is_added)
      std::cerr << "graphport: the part also needs the input " << Quote(input.name) << "\n";
  }
  for (const std::string& note : report.notes) std::cerr << "graphport: " << note << "\n";
  if (arguments.json) {
    Print(ToJson(report));
  } else {
    PrintText(report);
  }
  return kSuccess;
}

}  // namespace

Command AddExtract(CLI::App& app) {
  const auto arguments = std::make_shared<Arguments>();
  ExtractFileOptions* const options = &arguments->options;
  CLI::App& command = *app.add_subcommand("extract", "Save a part of a model as a model");
  command.add_option("IN", arguments->input, "A model, recognised by its content")
      ->required()
      ->option_text(" ");
  command.add_option("OUT", arguments->output, "The part, translated if its family differs")
      ->required()
      ->option_text(" ");
  AddSelection(command, arguments->selection);
  AddFormat(command, options->save, "The output's format, if its name does not say");
  AddTranslation(command, options->translate);
  AddWeightPlacementOrStrip(command, options->save, options->strip_weights);
  AddInputShapes(command, arguments->input_shapes);
  command
      .add_option("--tensor-type", options->extract.tensor_types,
                  "The type of an input or output of the part, as in \"x=float32[1,?,width]\"")
      ->allow_extra_args(false)
      ->option_text("NAME=TYPE");
  command.add_flag("--json", arguments->json, "Report as JSON");
  command.footer(
      "Examples:\n"
      "  graphport extract model.onnx head.onnx --inputs pooled --outputs logits\n"
      "  graphport extract dump.txt part.txt --around conv3 --depth 4\n"
      "  graphport extract dump.txt block.onnx --start conv1 --end add1\n"
      "  graphport extract model.onnx body.onnx --graph loop:body");
  return {&command, [arguments] { return Run(*arguments); }};
}

}  // namespace graphport::cli
