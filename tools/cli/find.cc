#include "graphport/tools/inspect/find.h"

#include <iostream>
#include <memory>

#include "absl/status/status_macros.h"
#include "graphport/tools/cli/command.h"

namespace graphport::cli {
namespace {

struct Arguments {
  std::string input;
  FindOptions options;
  bool json = false;
};

absl::StatusOr<ExitStatus> Run(const Arguments& arguments) {
  ABSL_ASSIGN_OR_RETURN(const FindReport report, FindNodes(arguments.input, arguments.options));
  std::cout << (arguments.json ? ToJson(report) : ToText(report));
  if (report.nodes.empty()) std::cerr << "graphport: no node matches\n";
  return kSuccess;
}

}  // namespace

Command AddFind(CLI::App& app) {
  const auto arguments = std::make_shared<Arguments>();
  CLI::App& command = *app.add_subcommand("find", "List nodes with their producers and consumers");
  command.add_option("IN", arguments->input, "A model or dump")->required()->option_text(" ");
  NodeFilter& filter = arguments->options.filter;
  // One at a time, since CLI11 would take "[a,b]" for a list of two.
  const auto add_repeated = [&](const char* flag, std::vector<std::string>& list,
                                const char* help) {
    const auto add = [&list](const std::string& value) { list.push_back(value); };
    return command.add_option_function<std::string>(flag, add, help)->trigger_on_parse();
  };
  add_repeated("--name", filter.names, "Found in the name of the node or of an output")
      ->option_text("REGEX");
  command.add_option("--type", filter.types, "One of these operators")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->option_text("A,B");
  add_repeated("--attribute,--attr", filter.attributes, "Has this attribute, or this value of it")
      ->option_text("NAME[=VALUE]");
  command
      .add_option_function<std::string>(
          "--shape", [&filter](const std::string& shape) { filter.shape = shape; },
          "An output has this shape: * is any size, ? an unknown one, ... any more")
      ->option_text("1,*,?,...");
  command.add_option("--dtype", filter.dtype, "An output has this element type")
      ->option_text("TYPE");
  command.add_option("--layout", filter.layout, "An output has this GE layout")
      ->option_text("LAYOUT");
  command.add_option("--stream", filter.stream, "Runs on this GE stream")->option_text("ID");
  command.add_flag("--all", arguments->options.all_attributes,
                   "Also show the attributes that GE keeps for itself");
  command.add_flag("--json", arguments->json, "Report as JSON");
  return {&command, [arguments] { return Run(*arguments); }};
}

}  // namespace graphport::cli
