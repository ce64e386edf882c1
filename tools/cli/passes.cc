#include <iomanip>
#include <iostream>
#include <memory>

#include "graphport/tools/cli/command.h"
#include "graphport/tools/cli/json.h"
#include "graphport/tools/pipeline/registry.h"

namespace graphport::cli {
namespace {

ExitStatus Run(bool as_json) {
  constexpr int kNameWidth = 29;
  std::vector<Pass> passes(AllPasses().begin(), AllPasses().end());
  passes.push_back({kTranslateStep, "Where translation happens; by default after all passes"});
  Json json = Json::array();
  for (const Pass& pass : passes) {
    json.push_back({{"name", pass.name}, {"summary", pass.summary}});
    if (!as_json)
      std::cout << std::left << std::setw(kNameWidth) << pass.name << pass.summary << "\n";
  }
  if (as_json) Print(json);
  return kSuccess;
}

}  // namespace

Command AddPasses(CLI::App& app) {
  const auto json = std::make_shared<bool>();
  CLI::App& command =
      *app.add_subcommand("passes", "List the passes that convert --passes can run");
  command.add_flag("--json", *json, "Report as JSON");
  return {&command, [json] { return Run(*json); }};
}

}  // namespace graphport::cli
