#include <unistd.h>

#include <csignal>
#include <iostream>
#include <new>
#include <string_view>
#include <vector>

#include "graphport/converters/version.h"
#include "graphport/tools/cli/command.h"

namespace graphport::cli {
namespace {

// Reading a mapped file beyond its present end raises SIGBUS.
void ReportShrunkenInput(int /*signal*/) {
  constexpr std::string_view kMessage = "graphport: an input file shrank while it was being read\n";
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, kMessage.data(), kMessage.size());
  _exit(kError);
}

ExitStatus Fail(std::string_view message) {
  std::cerr << "graphport: " << message << "\n";
  return kError;
}

ExitStatus Run(int argc, char** argv) {
  CLI::App app("Converts models between ONNX and the graph files of Ascend's Graph Engine (GE).",
               "graphport");
  app.set_version_flag("--version", "graphport " + std::string(Version()));
  app.require_subcommand(0, 1);
  app.get_formatter()->enable_footer_formatting(false);
  app.footer(
      "Examples:\n"
      "  graphport convert resnet50.onnx resnet50.txt\n"
      "  graphport convert resnet50.txt back.onnx\n"
      "  graphport verify resnet50.onnx back.onnx\n"
      "  graphport convert --help\n\n"
      "Exit status: 0 on success, 1 if the answer is no, 2 on an error.");
  const std::vector<Command> commands = {
      AddConvert(app), AddBatch(app),    AddVerify(app), AddInfo(app),    AddCheck(app),
      AddFind(app),    AddDiff(app),     AddTrace(app),  AddExtract(app), AddView(app),
      AddAliases(app), AddSplit(app),    AddMerge(app),  AddTune(app),    AddBench(app),
      AddPasses(app),  AddOperators(app)};
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return kSuccess;
  } catch (const CLI::ParseError& error) {
    return Fail(std::string(error.what()) + "\nRun with --help for usage.");
  }
  for (const Command& command : commands) {
    if (!command.arguments->parsed()) continue;
    const absl::StatusOr<ExitStatus> status = command.run();
    if (status.ok() && !std::cout.flush()) return Fail("cannot write to standard output");
    return status.ok() ? *status : Fail(status.status().message());
  }
  std::cerr << app.help();
  return kError;
}

}  // namespace
}  // namespace graphport::cli

int main(int argc, char** argv) {
  // These two then show as failed writes, which are reported and cleaned up.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  std::signal(SIGBUS, graphport::cli::ReportShrunkenInput);
  try {
    return graphport::cli::Run(argc, argv);
  } catch (const std::bad_alloc&) {
    return graphport::cli::Fail("out of memory");
  } catch (const std::exception& error) {
    return graphport::cli::Fail(error.what());
  }
}
