#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "gmock/gmock.h"
#include "graphport/ir/boundary.h"
#include "graphport/ir/order.h"
#include "graphport/ir/verifier.h"
#include "graphport/passes/control_flow/lower.h"
#include "graphport/passes/control_flow/raise.h"
#include "graphport/tests/ir/parse.h"
#include "gtest/gtest.h"

namespace graphport {
namespace {

using test::Named;
using test::Parse;
using ::testing::HasSubstr;

Model WithInputs(std::string_view nodes) {
  return Parse(absl::StrCat(R"(graph g {
    x = ge.Data() {index=0} : int32[]
    p = ge.Data() {index=1} : bool[]
    q = ge.Data() {index=2} : bool[]
    )",
                            nodes, "}"));
}

Model Raised(std::string_view nodes) {
  Model model = WithInputs(nodes);
  EXPECT_EQ(RaiseControlFlow(model).status(), absl::OkStatus());
  EXPECT_EQ(ToStatus(Verify(model)), absl::OkStatus());
  EXPECT_FALSE(HasDataflowControl(model));
  return model;
}

std::string Refusal(std::string_view nodes) {
  Model model = WithInputs(nodes);
  return std::string(RaiseControlFlow(model).status().message());
}

// The operators' names in order, with subgraphs in brackets: "a If[b|c] d".
std::string Nesting(const Model& model, const Graph& graph) {
  std::vector<std::string> words;
  for (const NodeId id : graph.nodes()) {
    const Node& node = graph.node(id);
    if (node.role == Role::kInput || node.role == Role::kOutput) continue;
    std::vector<std::string> inner;
    for (const Subgraph& subgraph : node.subgraphs)
      inner.push_back(Nesting(model, model.graph(subgraph.id)));
    words.push_back(inner.empty() ? std::string(node.name)
                                  : absl::StrCat(node.type, "[", absl::StrJoin(inner, "|"), "]"));
  }
  return absl::StrJoin(words, " ");
}

std::string Nesting(const Model& model) { return Nesting(model, model.root()); }

constexpr std::string_view kLoop = R"(
    enter = ge.Enter(x) {frame_name="f"} : ?
    i = ge.Merge(enter, next) : ?, ?
    test = ge.Test(i) : bool[]
    go = ge.LoopCond(test) : bool[]
    s = ge.Switch(i, go) : ?, ?
    step = ge.Step(s:1) : ?
    next = ge.NextIteration(step) : ?
    )";

TEST(RaiseControlFlow, LeavesAGraphWithoutDataflowAlone) {
  Model model = WithInputs("y = ge.Identity(x) : ?");
  EXPECT_EQ(RaiseControlFlow(model).value_or(true), false);
}

TEST(RaiseControlFlow, IndependentResultsOfOnePredicateShareAnIf) {
  EXPECT_EQ(Nesting(Raised(R"(
    copy = ge.Identity(p) : bool[]
    s = ge.RefSwitch(x, p) : ?, ?
    t = ge.FrameworkOp(x, copy) {original_type="Switch"} : ?, ?
    a = ge.Neg(s:1) : ?
    b = ge.Abs(t) : ?
    m = ge.RefMerge(a, s) : ?, ?
    n = ge.Merge(b, t:1) : ?, ?
    sum = ge.Add(m, n) : ?
    out = ge.NetOutput(sum))")),
            "If[a|b] sum");
}

TEST(RaiseControlFlow, PredicatesUsedInOppositeOrdersMakeNoCycle) {
  const std::string nesting = Nesting(Raised(R"(
    s1 = ge.Switch(x, p) : ?, ?    m1 = ge.Merge(s1, s1:1) : ?, ?
    s2 = ge.Switch(m1, q) : ?, ?   m2 = ge.Merge(s2, s2:1) : ?, ?
    s3 = ge.Switch(x, q) : ?, ?    m3 = ge.Merge(s3, s3:1) : ?, ?
    s4 = ge.Switch(m3, p) : ?, ?   m4 = ge.Merge(s4, s4:1) : ?, ?
    out = ge.NetOutput(m2, m4))"));
  EXPECT_EQ(std::ranges::count(nesting, '['), 4);
}

TEST(RaiseControlFlow, PivotPutsAConstantInItsBranchAndThenGoes) {
  EXPECT_EQ(Nesting(Raised(R"(
    s = ge.Switch(p, p) : ?, ?
    no = ge.Identity(s) : ?
    yes = ge.Identity(s:1) : ?
    zero = ge.Const() ^no : int32[]
    one = ge.Const() ^yes : int32[]
    m = ge.Merge(zero, one) : ?, ?
    out = ge.NetOutput(m))")),
            "If[one|zero] m");
}

TEST(RaiseControlFlow, KeepsControlEdgesAcrossTheBoundary) {
  const Model model = Raised(R"(
    first = ge.NoOp()
    second = ge.NoOp()
    late = ge.Identity(p) ^second : bool[]
    s = ge.Switch(x, late) : ?, ?
    a = ge.Neg(s:1) ^first : ?
    effect = ge.Print(s)
    m = ge.Merge(s, a) ^effect : ?, ?
    last = ge.NoOp() ^m)");
  const Graph& root = model.root();
  const NodeId owner = Named(root, "s/If");
  EXPECT_TRUE(root.HasControlEdge(Named(root, "first"), owner));
  EXPECT_TRUE(root.HasControlEdge(Named(root, "late"), Named(root, "s")));
  EXPECT_EQ(root.node(owner).inputs[1].source.node, Named(root, "s"));
  EXPECT_TRUE(root.HasControlEdge(owner, Named(root, "last")));
  const Graph& otherwise = model.graph(root.node(owner).subgraphs[1].id);
  EXPECT_EQ(test::Labels(otherwise, otherwise.control_inputs(OutputNodeOf(otherwise))), "effect");
}

TEST(RaiseControlFlow, WhatLiesBetweenSwitchAndExitRunsAfterTheLoop) {
  EXPECT_EQ(Nesting(Raised(absl::StrCat(kLoop, R"(
    cast = ge.Cast(s) : ?
    exit = ge.Exit(cast) : ?
    out = ge.NetOutput(exit))"))),
            "While[test|step] cast exit");
}

TEST(RaiseControlFlow, NeverRunsATestsNodeMoreOftenToGiveItsValueToTheBody) {
  EXPECT_EQ(Nesting(Raised(absl::StrCat(kLoop, "use = ge.Print(test, step)"))),
            "PartitionedCall[test] While[|step use PartitionedCall[test]]");
}

TEST(RaiseControlFlow, TwoReadsOfAVariableAreTwoPredicates) {
  EXPECT_THAT(Refusal(R"(
    v = ge.Variable() : bool[]
    early = ge.Identity(v) : bool[]
    late = ge.Identity(v) : bool[]
    s = ge.Switch(x, early) : ?, ?
    t = ge.Switch(x, late) : ?, ?
    m = ge.Merge(s, t:1) : ?, ?)"),
              HasSubstr("node 'm' (Merge): none of its inputs"));
}

TEST(RaiseControlFlow, RefusesConditionalsThatAreNotWellFormed) {
  const auto refusal = [](std::string_view nodes) {
    return Refusal(absl::StrCat("s = ge.Switch(x, p) : ?, ?  t = ge.Switch(x, q) : ?, ? ", nodes));
  };
  EXPECT_THAT(refusal("a = ge.Neg(s) : ?  out = ge.NetOutput(a)"), HasSubstr("node 'a'"));
  EXPECT_THAT(refusal("a = ge.Neg(s) : ?  out = ge.NetOutput(x) ^a"), HasSubstr("node 'a'"));
  EXPECT_THAT(refusal("a = ge.Add(s, s:1) : ?"), HasSubstr("not nested"));
  EXPECT_THAT(refusal("a = ge.Add(s, t) : ?"), HasSubstr("not nested"));
  EXPECT_THAT(refusal("m = ge.Merge(s, s) : ?"), HasSubstr("together"));
  EXPECT_THAT(refusal("m = ge.Merge(s, s:1, x) : ?"), HasSubstr("together"));
  EXPECT_THAT(refusal("m = ge.Merge(s, x) : ?"), HasSubstr("none of its inputs"));
  EXPECT_THAT(refusal("a = ge.Neg(t) : ?  m = ge.Merge(s, s:1) ^a : ?"),
              HasSubstr("waits for 'a'"));
  EXPECT_THAT(refusal("a = ge.Neg(s) : ?  c = ge.ControlTrigger() ^a"), HasSubstr("node 'c'"));
  EXPECT_THAT(refusal("u = ge.Switch(x, x) : ?, ?"), HasSubstr("not a bool"));
  EXPECT_THAT(refusal("u = ge.Switch(x, _) : ?, ?"), HasSubstr("inputs and outputs"));
  EXPECT_THAT(refusal("u = ge.StreamSwitch(x, x)"), HasSubstr("earlier stage"));
  EXPECT_THAT(refusal("u = ge.StreamActive() ^x"), HasSubstr("earlier stage"));
  EXPECT_THAT(refusal("a = ge.Neg(b) : ?  b = ge.Neg(a) : ?"), HasSubstr("cycle"));
  EXPECT_THAT(refusal(R"(
    a = ge.Neg(s:1) : ?
    m = ge.Merge(s, a) : ?, ?
    again = ge.Switch(m, p) : ?, ?
    b = ge.Add(again:1, a) : ?)"),
              HasSubstr("node 'm' (Merge): this result is needed inside"));
}

TEST(RaiseControlFlow, RefusesLoopsThatAreNotWellFormed) {
  const auto refusal = [](std::string_view nodes) { return Refusal(absl::StrCat(kLoop, nodes)); };
  EXPECT_THAT(refusal("e = ge.Exit(step) : ?"), HasSubstr("node 'e'"));
  EXPECT_THAT(refusal("once = ge.Neg(enter) : ?"), HasSubstr("not constant"));
  EXPECT_THAT(refusal("g = ge.LoopCond(test) : ?"), HasSubstr("another LoopCond"));
  EXPECT_THAT(refusal("out = ge.NetOutput(i)"), HasSubstr("inside a branch or a loop"));
  EXPECT_THAT(refusal("e = ge.Exit(s) : ?  back = ge.Add(e, step) : ?"),
              HasSubstr("needed inside"));
  EXPECT_THAT(refusal(R"(e = ge.Exit(s) : ?  again = ge.Enter(e) {frame_name="f"} : ?)"),
              HasSubstr("node 'again'"));
  EXPECT_THAT(refusal(R"(
    enter2 = ge.Enter(x) {frame_name="f"} : ?
    j = ge.Merge(enter2, next2) : ?, ?
    t = ge.Switch(step, p) : ?, ?
    next2 = ge.NextIteration(t:1) : ?)"),
              HasSubstr("node 'next2'"));
}

TEST(RaiseControlFlow, RefusesToNestTooDeeply) {
  std::string nodes = "s0 = ge.Switch(x, p) : ?, ?\n";
  for (int i = 0; i < kMaxNesting; ++i)
    absl::StrAppend(&nodes, "s", i + 1, " = ge.Switch(s", i, ", p) : ?, ?\n");
  EXPECT_THAT(Refusal(nodes), HasSubstr("nested more than"));
}

std::string LoweringError(std::string_view owner, std::string_view subgraph) {
  Model model = Parse(absl::StrCat("graph g { x = ge.Data() : int32[]  s = ge.Data() : string[] ",
                                   owner, "} graph a {", subgraph, "} graph b {", subgraph, "}"));
  return std::string(LowerControlFlow(model).status().message());
}

TEST(LowerControlFlow, RefusesOwnersThatDoNotFitTheirSubgraphs) {
  constexpr std::string_view kHandOn = "d = ge.Data() {index=0} : ?  out = ge.NetOutput(d)";
  EXPECT_EQ(LoweringError("y = ge.If(x, x) <a, b> : ?", kHandOn), "");
  EXPECT_THAT(LoweringError("y = ge.If(s, x) <a, b> : ?", kHandOn), HasSubstr("string"));
  EXPECT_THAT(LoweringError("y = ge.If(x) <a, b> : ?", kHandOn), HasSubstr("node 'd'"));
  EXPECT_THAT(LoweringError("y = ge.If(x, _) <a, b> : ?", kHandOn), HasSubstr("not connected"));
  EXPECT_THAT(LoweringError("y = ge.If(x, x) <a, b> : ?, ?", kHandOn), HasSubstr("needs 2"));
  EXPECT_THAT(LoweringError("y = ge.If(x, x) <a, gone> : ?", kHandOn), HasSubstr("missing"));
  EXPECT_THAT(LoweringError("y = ge.While(x, x) <a, b> : ?", kHandOn), HasSubstr("of its type"));
}

bool Precedes(Graph& graph, std::string_view before, std::string_view after) {
  graph.AddControlEdge(Named(graph, after), Named(graph, before));
  const bool has_cycle = !TopologicalOrder(graph).cycle.empty();
  graph.RemoveControlEdge(Named(graph, after), Named(graph, before));
  return has_cycle;
}

TEST(LowerControlFlow, EveryResultWaitsForASideEffect) {
  Model model = Parse(R"(
    graph g {
      v = ge.Variable() : int32[]
      y = ge.PartitionedCall(v) <f> : ?, ?
      read = ge.Neg(y:1) : ?
    }
    graph f {
      d = ge.Data() : ?
      write = ge.AssignAdd(d, d) : ?
      out = ge.NetOutput(write, d)
    })");
  ASSERT_EQ(LowerControlFlow(model).value_or(false), true);
  EXPECT_TRUE(Precedes(model.root(), "write", "read"));
}

TEST(LowerControlFlow, KeepsTheOwnersControlEdges) {
  Model model = Parse(R"(
    graph g {
      p = ge.Data() : bool[]
      first = ge.NoOp()
      y = ge.If(p) ^first <a, b>
      last = ge.NoOp() ^y
    }
    graph a { effect = ge.Print()  out = ge.NetOutput() }
    graph b { out = ge.NetOutput() })");
  ASSERT_EQ(LowerControlFlow(model).value_or(false), true);
  EXPECT_TRUE(Precedes(model.root(), "first", "effect"));
  EXPECT_TRUE(Precedes(model.root(), "effect", "last"));
}

}  // namespace
}  // namespace graphport
