#include "graphport/tools/inspect/diff/trace.h"

#include <iostream>
#include <memory>

#include "absl/status/status_macros.h"
#include "graphport/tools/cli/command.h"

namespace graphport::cli {
namespace {

struct Arguments {
  std::string folder;
  TraceOptions options;
  bool json = false;
};

absl::StatusOr<ExitStatus> Run(const Arguments& arguments) {
  ABSL_ASSIGN_OR_RETURN(const TraceReport report, Trace(arguments.folder, arguments.options));
  std::cout << (arguments.json ? ToJson(report) : ToText(report));
  return kSuccess;
}

}  // namespace

Command AddTrace(CLI::App& app) {
  const auto arguments = std::make_shared<Arguments>();
  CLI::App& command = *app.add_subcommand(
      "trace", "Show what each stage in a folder of dumps changed, or the life of one node");
  command.add_option("DIR", arguments->folder, "A folder of dumps")->required()->option_text(" ");
  command.add_option("NODE", arguments->options.node, "A node's name in any stage, or a type")
      ->option_text(" ");
  command
      .add_option("--stages", arguments->options.stages,
                  "Only some stages, as GE's DUMP_GRAPH_LEVEL: 1 to 4, or words joined by |")
      ->option_text("LEVEL");
  command.add_flag("--all", arguments->options.diff.all,
                   "Also compare ids, order, memory offsets and other bookkeeping");
  command.add_flag("--json", arguments->json, "Report as JSON");
  return {&command, [arguments] { return Run(*arguments); }};
}

}  // namespace graphport::cli
