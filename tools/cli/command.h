// What the commands of the command line share.
#pragma once

#include <CLI/CLI.hpp>
#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"

namespace graphport::cli {

enum ExitStatus : uint8_t { kSuccess = 0, kAnswerIsNo = 1, kError = 2 };

struct Command {
  CLI::App* arguments;
  std::function<absl::StatusOr<ExitStatus>()> run;
};

// Each adds its subcommand to `app`.
Command AddAliases(CLI::App& app);
Command AddBatch(CLI::App& app);
Command AddBench(CLI::App& app);
Command AddCheck(CLI::App& app);
Command AddConvert(CLI::App& app);
Command AddDiff(CLI::App& app);
Command AddExtract(CLI::App& app);
Command AddFind(CLI::App& app);
Command AddInfo(CLI::App& app);
Command AddMerge(CLI::App& app);
Command AddOperators(CLI::App& app);
Command AddPasses(CLI::App& app);
Command AddSplit(CLI::App& app);
Command AddTrace(CLI::App& app);
Command AddTune(CLI::App& app);
Command AddVerify(CLI::App& app);
Command AddView(CLI::App& app);

inline void AddInputShapes(CLI::App& command, std::string& shapes) {
  command
      .add_option("--input-shape", shapes,
                  "Shapes for the model's inputs, as in \"x:1,3,224,224;y:-1\"")
      ->option_text("SHAPES");
}

// An option that takes one of some words, in any letter case.
template <typename Value, typename Apply>
CLI::Option* AddChoice(CLI::App& app, const std::string& name,
                       const std::vector<std::pair<std::string, Value>>& choices, Apply apply,
                       const std::string& description) {
  std::vector<std::string> words;
  std::string shown;
  for (const auto& choice : choices) {
    words.push_back(choice.first);
    shown += (shown.empty() ? "" : "|") + choice.first;
  }
  const auto choose = [choices, apply](const std::string& word) {
    for (const auto& choice : choices) {
      if (choice.first == word) apply(choice.second);
    }
  };
  return app.add_option_function<std::string>(name, choose, description)
      ->transform(CLI::IsMember(words, CLI::ignore_case))
      ->option_text(shown);
}

}  // namespace graphport::cli
