// Runs a clean-up pass on a model in the text form, and outlines what is left.
#pragma once

#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "graphport/passes/pass.h"
#include "graphport/tests/ir/parse.h"
#include "gtest/gtest.h"

namespace graphport::test {

using PassFunction = absl::StatusOr<bool> (*)(Model&);

inline constexpr std::string_view kUnchanged = "unchanged";

// "x y(x)^k out(y) | ...": the nodes of each graph, with their data and control inputs.
inline std::string Outline(const Model& model) {
  std::vector<std::string> graphs;
  for (const GraphId graph_id : model.graphs()) {
    const Graph& graph = model.graph(graph_id);
    const auto add_input = [&](std::string* text, const Input& input) {
      *text += input.source ? LabelOf(graph, input.source.node) : "_";
      if (input.source.index != 0) absl::StrAppend(text, ":", input.source.index);
    };
    graphs.push_back(absl::StrJoin(graph.nodes(), " ", [&](std::string* text, NodeId id) {
      *text += LabelOf(graph, id);
      if (!graph.node(id).inputs.empty())
        *text += "(" + absl::StrJoin(graph.node(id).inputs, ",", add_input) + ")";
      for (const NodeId before : graph.control_inputs(id)) *text += "^" + LabelOf(graph, before);
    }));
  }
  return absl::StrJoin(graphs, " | ");
}

// A graph named "f.name" is the function `name` of the domain "f".
inline Model ParseWithFunctions(std::string_view text) {
  Model model = Parse(text);
  for (const GraphId id : model.graphs()) {
    GraphHeader& header = model.graph(id).header();
    if (!header.name.starts_with("f.")) continue;
    header.is_function = true;
    header.domain = "f";
    header.name.remove_prefix(2);
  }
  return model;
}

// The outline, kUnchanged or the error. It also checks that the pass reports change truthfully, and
// that a second run finds nothing to do.
inline std::string Outcome(PassFunction pass, Model& model) {
  const std::string before = ToText(model);
  const auto results = RunPasses(model, {Pass{"pass", "", pass}});
  if (!results.ok()) return std::string(results.status().message());
  EXPECT_EQ(results->front().changed, ToText(model) != before);
  EXPECT_EQ(pass(model).value_or(true), false);
  return results->front().changed ? Outline(model) : std::string(kUnchanged);
}

inline std::string Outcome(PassFunction pass, std::string_view text) {
  Model model = ParseWithFunctions(text);
  return Outcome(pass, model);
}

}  // namespace graphport::test
