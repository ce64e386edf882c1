#include "graphport/tools/inspect/check.h"

#include <iostream>
#include <memory>

#include "absl/status/status_macros.h"
#include "graphport/tools/cli/command.h"

namespace graphport::cli {
namespace {

struct Arguments {
  std::string input;
  bool all = false;
  bool json = false;
};

absl::StatusOr<ExitStatus> Run(const Arguments& arguments) {
  ABSL_ASSIGN_OR_RETURN(const CheckReport report, CheckModel(arguments.input));
  std::cout << (arguments.json ? ToJson(report) : ToText(report, arguments.all));
  return report.faults.empty() ? kSuccess : kAnswerIsNo;
}

}  // namespace

Command AddCheck(CLI::App& app) {
  const auto arguments = std::make_shared<Arguments>();
  CLI::App& command =
      *app.add_subcommand("check", "List every fault of a model, and what would not translate");
  command.add_option("IN", arguments->input, "A model or dump")->required()->option_text(" ");
  command.add_flag("--all", arguments->all, "Do not cut long lists short");
  command.add_flag("--json", arguments->json, "Report as JSON");
  return {&command, [arguments] { return Run(*arguments); }};
}

}  // namespace graphport::cli
