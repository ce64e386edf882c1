// The options that choose a part of a model.
#pragma once

#include <string>
#include <vector>

#include "graphport/tools/cli/command.h"
#include "graphport/tools/inspect/selection.h"

namespace graphport::cli {

inline void AddSelection(CLI::App& command, Selection& selection) {
  const std::string group = "Selection (a list has commas, or repeats its option)";
  const auto add_list = [&](const std::string& name, std::vector<std::string>& list,
                            const std::string& items, const std::string& description) {
    command.add_option(name, list, description)
        ->allow_extra_args(false)
        ->option_text(items)
        ->group(group);
  };
  add_list("--inputs", selection.inputs, "TENSORS",
           "Make these the inputs, and leave out what computes them. In GE a tensor is NODE:INDEX");
  add_list("--outputs", selection.outputs, "TENSORS", "Keep what these need");
  add_list("--start", selection.starts, "NODES", "Keep only these and what follows from them");
  add_list("--end", selection.ends, "NODES", "Keep these and what leads to them");
  add_list("--around", selection.around, "NODES",
           "Keep these, what leads to them and what follows from them");
  command
      .add_option("--depth", selection.depth,
                  "Go at most N steps (default: 2 with --around, or else no limit)")
      ->option_text("N")
      ->check(CLI::Range(0, INT32_MAX))
      ->group(group);
  AddChoice<Direction>(
      command, "--direction",
      {{"both", Direction::kBoth},
       {"forward", Direction::kForward},
       {"backward", Direction::kBackward}},
      [&selection](Direction direction) { selection.direction = direction; },
      "Which way to go from --around")
      ->group(group);
  add_list("--stop", selection.stop_names, "NODES", "Keep these if reached, but go no further");
  add_list("--stop-type", selection.stop_types, "TYPES", "The same for all nodes of these types");
  command
      .add_option("--graph", selection.graph,
                  "The subgraph to select from, by name or as OWNER:INDEX. Alone, all of it")
      ->option_text("NAME")
      ->group(group);
}

}  // namespace graphport::cli
