// A model in text form, with short ways to name its parts and to describe their edges.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "gmock/gmock.h"
#include "graphport/ir/verifier.h"
#include "graphport/tests/ir/parse.h"
#include "gtest/gtest.h"

namespace graphport::test {

MATCHER(Succeeds, "") { return arg.ok(); }
MATCHER_P(FailsWith, text, "") { return arg.message().find(text) != std::string_view::npos; }

// Labels must be unique in the whole model. Every test ends with a model that verifies.
class ModelTest : public testing::Test {
 public:
  void Given(std::string_view text) { model = Parse(text); }
  void GivenNodes(std::string_view nodes) { Given(absl::StrCat("graph main {\n", nodes, "\n}")); }
  void TearDown() override { EXPECT_THAT(ToStatus(Verify(model)), Succeeds()); }

  Graph& root() { return model.root(); }
  Graph& GraphOf(std::string_view label) {
    for (const GraphId id : model.graphs()) {
      for (const NodeId node : model.graph(id).nodes()) {
        if (LabelOf(model.graph(id), node) == label) return model.graph(id);
      }
    }
    throw std::invalid_argument("no node " + Quote(label));
  }
  NodeId Id(std::string_view label) { return Named(GraphOf(label), label); }
  const Node& NodeOf(std::string_view label) { return GraphOf(label).node(Id(label)); }
  SlotId In(std::string_view label, uint32_t index = 0) { return {Id(label), index}; }
  ValueId Out(std::string_view label, uint32_t index = 0) { return {Id(label), index}; }

  // "a b:1 _ ^c"
  std::string Inputs(std::string_view label) {
    const Graph& graph = GraphOf(label);
    std::vector<std::string> words;
    for (const Input& input : NodeOf(label).inputs) {
      words.push_back(input.source ? Port(graph, input.source) : "_");
    }
    for (const NodeId id : graph.control_inputs(Id(label)))
      words.push_back("^" + LabelOf(graph, id));
    return absl::StrJoin(words, " ");
  }
  std::string Uses(std::string_view label) {
    const Graph& graph = GraphOf(label);
    std::vector<std::string> words;
    for (const SlotId use : graph.uses(Out(label))) words.push_back(Port(graph, use));
    return absl::StrJoin(words, " ");
  }
  static std::string Text(Attributes attributes, std::string_view name) {
    return attributes.Has(name) ? ToText(attributes.Find(name)->value) : "absent";
  }
  std::string Text(std::string_view label, std::string_view name) {
    return Text(NodeOf(label).attributes, name);
  }

  Model model{Family::kGe};

 private:
  template <typename Id>
  static std::string Port(const Graph& graph, Id port) {
    return LabelOf(graph, port.node) + (port.index == 0 ? "" : absl::StrCat(":", port.index));
  }
};

}  // namespace graphport::test
