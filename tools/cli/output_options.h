// The options that say how a command writes models, and how it cuts them.
#pragma once

#include <optional>
#include <string>

#include "graphport/converters/model_io.h"
#include "graphport/tools/cli/command.h"
#include "graphport/tools/tuning/policy_text.h"

namespace graphport::cli {

inline void AddFormat(CLI::App& command, SaveOptions& options, const std::string& description) {
  std::vector<std::pair<std::string, Format>> formats;
  formats.reserve(kFormatNames.size());
  for (const auto& [name, format] : kFormatNames) formats.emplace_back(name, format);
  AddChoice(
      command, "--to", formats, [&options](Format format) { options.format = format; },
      description);
}

inline void AddWeightPlacement(CLI::App& command, SaveOptions& options) {
  AddChoice<WeightPlacement>(
      command, "--weights",
      {{"auto", WeightPlacement::kAuto},
       {"inline", WeightPlacement::kInline},
       {"external", WeightPlacement::kExternal}},
      [&options](WeightPlacement placement) { options.weights = placement; },
      "Where weights go, as for convert");
}

struct PolicyOptions {
  std::optional<size_t> parts;
  std::optional<std::string> by;

  void AddTo(CLI::App& command) {
    CLI::Option* const count =
        command.add_option("--parts", parts, "Exactly so many parts, balanced, cutting few values")
            ->option_text("N")
            ->check(CLI::PositiveNumber);
    command
        .add_option("--by", by,
                    "nodes=N or weights=SIZE: a budget for each part. types=A,B or names=REGEX: "
                    "the nodes to tune. "
                    "engine: GE's engine attribute. file=PATH: lines of a node and its part")
        ->option_text("POLICY")
        ->excludes(count);
  }
  bool given() const { return parts || by; }
  absl::StatusOr<tuning::Policy> Parse() const {
    if (!given())
      return absl::InvalidArgumentError("say how to cut the model, with --parts or --by");
    return parts ? tuning::ByCount(*parts) : tuning::ParsePolicy(by.value_or(""));
  }
};

}  // namespace graphport::cli
