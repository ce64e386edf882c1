// What mirrors a graph's structure in a file follows edits to the graph.
#include <gmock/gmock.h>
#include <unistd.h>

#include <filesystem>

#include "absl/strings/str_cat.h"
#include "graphport/converters/model_io.h"
#include "graphport/ir/boundary.h"
#include "graphport/tests/ir/parse.h"

namespace graphport::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Optional;

constexpr std::string_view kRanks = "_src_out_peer_index_for_ge_txt_load";

class EditsTest : public testing::Test {
 protected:
  EditsTest() { create_directories(folder_); }
  ~EditsTest() override { remove_all(folder_); }

  Model Reload(Model model, std::string_view name) {
    EXPECT_EQ(Save(std::move(model), folder_ / name), absl::OkStatus());
    return Load(folder_ / name).value();
  }

  std::string Refusal(Model model, std::string_view name) {
    return std::string(Save(std::move(model), folder_ / name).message());
  }

 private:
  std::filesystem::path folder_ = absl::StrCat(testing::TempDir(), "graphport_edits_", getpid());
};

std::vector<std::string_view> ResultNames(const Graph& graph) {
  std::vector<std::string_view> names;
  for (const ValueId value : ResultsOf(graph)) names.push_back(graph.output(value).name);
  return names;
}

TEST_F(EditsTest, RanksFollowTheConsumerOrder) {
  for (const std::string_view name : {"m.txt", "m.onnx"}) {
    Model model = Reload(Parse(absl::StrCat("graph g { x = ge.Data() : ?  y = ge.Data() : ? ",
                                            "a = ge.N(y) {", kRanks, "=[0]}  b = ge.N(x) }")),
                         name);
    model.root().Connect({Named(model.root(), "x"), 0}, {Named(model.root(), "a"), 0});
    model = Reload(model, name);
    const Graph& graph = model.root();
    const NodeId a = Named(graph, "a");
    const NodeId b = Named(graph, "b");
    EXPECT_THAT(graph.node(a).attributes.Get<IntSpan>(kRanks), Optional(ElementsAre(1)));
    EXPECT_THAT(graph.node(b).attributes.Get<IntSpan>(kRanks), Optional(ElementsAre(0)));
    EXPECT_THAT(graph.uses({Named(graph, "x"), 0}).ToVector(), ElementsAre(SlotId{b}, SlotId{a}));
  }
}

TEST_F(EditsTest, GeBookkeepingDropsWhatHasGone) {
  Model model = Reload(Parse(R"(graph g {
    k = ge.Const() : ?
    gone = ge.Data() : ?
    n = ge.N(k, gone) {_input_name_key=["b", "x"], _input_name_value=[1, 0],
                       _next_iteration_node="gone", is_input_const=[true, false]} : ?
  })"),
                       "m.air");
  const NodeId gone = Named(model.root(), "gone");
  model.root().header().listed_outputs = {{gone, 0}, {Named(model.root(), "n"), 0}};
  model.root().EraseNode(gone);
  model.root().ResizeInputs(Named(model.root(), "n"), 1);
  model = Reload(model, "m.air");
  EXPECT_THAT(
      ToText(model),
      HasSubstr(R"({_input_name_key=["x"], _input_name_value=[0], is_input_const=[true]})"));
  EXPECT_THAT(ResultsOf(model.root()), ElementsAre(ValueId{Named(model.root(), "n")}));
}

TEST_F(EditsTest, GeNamesBecomeUnique) {
  Model model = Parse("graph g { a = ge.A() : ?  b = ge.B(a) : ?  c = ge.C(a, b) }");
  for (const NodeId id : model.root().nodes()) model.root().Rename(id, "n");
  EXPECT_THAT(ToText(Reload(model, "m.txt")), HasSubstr("n = ge.C(n_1, n_2)"));
}

TEST_F(EditsTest, ReferencesFollowANameThatIsNotText) {
  Model model = Parse("graph g { next = ge.NextIteration() : ?  merge = ge.Merge(_) }");
  Graph& graph = model.root();
  graph.SetAttribute(Named(graph, "merge"), "_next_iteration_node", "n\xff");
  graph.Rename(Named(graph, "next"), "n\xff");
  model = Reload(model, "m.air");
  const Graph& saved = model.root();
  EXPECT_EQ(
      saved.node(Named(saved, "merge")).attributes.Get<std::string_view>("_next_iteration_node"),
      saved.node(saved.nodes().front()).name);
}

TEST_F(EditsTest, ResultsKeepTheirNames) {
  Model model = Reload(Parse(R"(graph g {
    x = Input() : float32[]
    kept = Abs(x) : float32[]
    y = Neg(x) : float32[]
    z = Neg(kept) : float32[]
    out = Output(y, z, kept)
  })"),
                       "m.onnx");
  Graph& graph = model.root();
  for (const auto& [from, to] : {std::pair("y", "x"), std::pair("z", "kept")}) {
    graph.ReplaceAllUses({Named(graph, from), 0}, {Named(graph, to), 0});
    graph.EraseNode(Named(graph, from));
  }
  model = Reload(model, "m.onnx");
  EXPECT_THAT(ResultNames(model.root()), ElementsAre("y", "z", "kept"));
  EXPECT_EQ(Labels(model.root(), InputsOf(model.root())), "x");
}

TEST_F(EditsTest, ControlEdgesAndGroupsSurviveOnnx) {
  Model model = Parse(R"(graph g {
    x = Input() : float32[]
    late = Neg(x) ^early {_parallel_group="1"} : float32[]
    early = Split(x) ^x : ?, ?
    out = Output(late) ^early
  })");
  for (const uint32_t i : {0, 1}) model.root().Rename(ValueId{Named(model.root(), "early"), i}, "");
  model = Reload(model, "m.onnx");
  const Graph& graph = model.root();
  EXPECT_THAT(ToText(model), HasSubstr("  early = Split(x) ^x : ?, ?\n"
                                       "  late = Neg(x) ^early {_parallel_group=\"1\"}"));
  EXPECT_EQ(Labels(graph, graph.control_inputs(OutputNodeOf(graph))), "early");
}

TEST_F(EditsTest, ANodeOfTheOtherFamilyIsCarried) {
  constexpr std::string_view kNode = "b = ge.Custom(a) {flag=true, t=int8} : float16[2]@NCHW\n";
  const Model model =
      Parse(absl::StrCat("graph g { a = Input() : float16[2] ", kNode, "out = Output(b) }"));
  EXPECT_THAT(ToText(Reload(model, "m.onnx")), HasSubstr(kNode));
}

TEST_F(EditsTest, WhatOnnxWouldLoseIsRefused) {
  EXPECT_THAT(Refusal(Parse("graph g { a = N()  b = N() ^a : ? }"), "m.onnx"),
              HasSubstr("node 'a' (N): ONNX cannot record a control edge"));
  EXPECT_THAT(Refusal(Parse("graph g { w = Initializer() : ? }"), "m.onnx"),
              HasSubstr("an initializer needs a value"));
  Model model = Parse("graph g { x = Input() : ? }");
  model.root().header().listed_inputs.clear();
  EXPECT_THAT(Refusal(model, "m.onnx"), HasSubstr("missing from its graph's list of inputs"));
}

TEST_F(EditsTest, NestingThatCouldNotBeReadIsNotWritten) {
  std::string text;
  for (int i = 0; i <= kMaxNesting + 1; ++i) {
    absl::StrAppend(&text, "graph g", i, " { n = ge.If() <g", i + 1, "> }");
  }
  for (const std::string_view name : {"m.air", "m.onnx"}) {
    EXPECT_THAT(Refusal(Parse(text), name), HasSubstr("nest more than 100 deep"));
  }
}

}  // namespace
}  // namespace graphport::test
