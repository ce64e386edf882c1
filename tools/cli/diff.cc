#include "graphport/tools/inspect/diff/diff.h"

#include <iostream>
#include <memory>

#include "absl/status/status_macros.h"
#include "graphport/tools/cli/command.h"

namespace graphport::cli {
namespace {

struct Arguments {
  std::string a;
  std::string b;
  DiffOptions options;
  bool summary = false;
  bool json = false;
};

absl::StatusOr<ExitStatus> Run(const Arguments& arguments) {
  ABSL_ASSIGN_OR_RETURN(const DiffReport report,
                        DiffFiles(arguments.a, arguments.b, arguments.options));
  const DiffDetail detail = arguments.summary ? DiffDetail::kSummary : DiffDetail::kEverything;
  std::cout << (arguments.json ? ToJson(report, detail) : ToText(report, detail));
  return report.same() ? kSuccess : kAnswerIsNo;
}

}  // namespace

Command AddDiff(CLI::App& app) {
  const auto arguments = std::make_shared<Arguments>();
  CLI::App& command =
      *app.add_subcommand("diff", "List the nodes that were added, removed, fused or changed");
  command.add_option("A", arguments->a, "The earlier model")->required()->option_text(" ");
  command.add_option("B", arguments->b, "The later model")->required()->option_text(" ");
  command.add_flag("--all", arguments->options.all,
                   "Also compare ids, order, memory offsets and other bookkeeping");
  command.add_flag("--summary", arguments->summary, "Give only the counts");
  command.add_flag("--json", arguments->json, "Report as JSON");
  command.footer("Exit status: 0 if the models are the same, 1 if they differ, 2 on an error.");
  return {&command, [arguments] { return Run(*arguments); }};
}

}  // namespace graphport::cli
