#include "graphport/tools/inspect/view/view.h"

#include <iostream>
#include <memory>

#include "absl/status/status_macros.h"
#include "graphport/tools/cli/command.h"
#include "graphport/tools/cli/selection_options.h"

namespace graphport::cli {
namespace {

struct Arguments {
  std::string input;
  std::string output;
  std::string earlier;
  Selection selection;
  ViewOptions options;
};

absl::StatusOr<ExitStatus> Run(const Arguments& arguments) {
  ABSL_ASSIGN_OR_RETURN(const Drawing drawing,
                        ViewFile(arguments.input, arguments.output, arguments.selection,
                                 arguments.options, arguments.earlier));
  for (const std::string& note : drawing.notes) std::cerr << "graphport: " << note << "\n";
  return kSuccess;
}

}  // namespace

Command AddView(CLI::App& app) {
  const auto arguments = std::make_shared<Arguments>();
  ViewOptions* const options = &arguments->options;
  CLI::App& command = *app.add_subcommand("view", "Draw a graph, or a part of it");
  command.add_option("IN", arguments->input, "A model, recognised by its content")
      ->required()
      ->option_text(" ");
  command.add_option("OUT", arguments->output, "Ends in .svg, or in .dot for Graphviz's source")
      ->required()
      ->option_text(" ");
  AddSelection(command, arguments->selection);
  CLI::Option* const color = AddChoice<ColorBy>(
      command, "--color",
      {{"type", ColorBy::kType}, {"group", ColorBy::kGroup}, {"stream", ColorBy::kStream}},
      [options](ColorBy by) { options->color = by; }, "What colours show (default: type)");
  command
      .add_option("--diff", arguments->earlier,
                  "Colour what was added, changed, fused and removed since this model")
      ->option_text("EARLIER")
      ->excludes(color);
  command
      .add_option("--max-nodes", options->max_nodes,
                  "Collapse a picture with more nodes by name scope (default: 300)")
      ->option_text("N")
      ->check(CLI::Range(1, INT32_MAX));
  command.add_option("--timeout", options->timeout_seconds, "For Graphviz (default: 60)")
      ->option_text("SECONDS")
      ->check(CLI::PositiveNumber);
  command.footer(
      "Examples:\n"
      "  graphport view model.onnx model.svg\n"
      "  graphport view dump.txt part.svg --around conv3 --depth 4 --color stream\n"
      "  graphport view after.txt changes.svg --diff before.txt");
  return {&command, [arguments] { return Run(*arguments); }};
}

}  // namespace graphport::cli
