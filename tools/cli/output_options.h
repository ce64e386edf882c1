// The options that say how a command writes models, and how it cuts them.
#pragma once

#include <optional>
#include <string>

#include "graphport/converters/model_io.h"
#include "graphport/converters/ops/translate.h"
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

inline void AddWeightPlacementOrStrip(CLI::App& command, SaveOptions& options, bool& strips) {
  AddChoice<std::optional<WeightPlacement>>(
      command, "--weights",
      {{"auto", WeightPlacement::kAuto},
       {"inline", WeightPlacement::kInline},
       {"external", WeightPlacement::kExternal},
       {"strip", std::nullopt}},
      [&options, &strips](std::optional<WeightPlacement> placement) {
        strips = !placement;
        options.weights = placement.value_or(WeightPlacement::kAuto);
      },
      "auto (default): inline up to the format's 2 GB limit, and in files beside the model beyond "
      "it. strip: leave them out");
}

inline void AddTranslation(CLI::App& command, TranslateOptions& options) {
  AddChoice<TranslateMode>(
      command, "--translate",
      {{"all", TranslateMode::kAll},
       {"known", TranslateMode::kKnown},
       {"none", TranslateMode::kNone}},
      [&options](TranslateMode mode) { options.mode = mode; },
      "all (default): real operators of the target, or fail. known: carry the nodes that cannot be "
      "translated. none: carry everything, so that converting back gives the original");
  command
      .add_option("--opset", options.opset,
                  "The opset of translated ONNX (default: the source's, or else 21)")
      ->option_text("N");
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
