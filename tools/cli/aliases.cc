#include "graphport/passes/aliases/aliases.h"

#include <algorithm>
#include <iostream>
#include <memory>

#include "absl/status/status_macros.h"
#include "absl/strings/str_join.h"
#include "graphport/converters/io/file_error.h"
#include "graphport/converters/model_io.h"
#include "graphport/tools/cli/command.h"
#include "graphport/tools/cli/json.h"

namespace graphport::cli {
namespace {

struct Arguments {
  std::string input;
  bool json = false;
};

absl::StatusOr<ExitStatus> Run(const Arguments& arguments) {
  ABSL_ASSIGN_OR_RETURN(const Model model, Load(arguments.input, {.allow_missing_weights = true}));
  const auto classes = FindAliases(model);
  if (!classes.ok()) return InFile(arguments.input, classes.status());
  std::vector<std::vector<std::string>> lines;
  for (const std::vector<SlotRef>& slots : *classes) {
    std::vector<std::string>& line = lines.emplace_back();
    for (const SlotRef& slot : slots) {
      line.push_back(absl::StrCat(AsUtf8(model.graph(slot.graph).node(slot.node).name),
                                  slot.is_output ? ":out:" : ":in:", slot.index));
    }
    std::ranges::sort(line);
  }
  std::ranges::sort(lines);
  if (arguments.json) {
    Print(lines);
    return kSuccess;
  }
  for (const std::vector<std::string>& line : lines) std::cout << absl::StrJoin(line, " ") << "\n";
  return kSuccess;
}

}  // namespace

Command AddAliases(CLI::App& app) {
  const auto arguments = std::make_shared<Arguments>();
  CLI::App& command = *app.add_subcommand(
      "aliases", "List the slots of a GE model that share memory, a class a line");
  command.add_option("IN", arguments->input, "A GE model")->required()->option_text(" ");
  command.add_flag("--json", arguments->json, "Report as JSON");
  return {&command, [arguments] { return Run(*arguments); }};
}

}  // namespace graphport::cli
