#include "graphport/passes/cleanup/fold_conditions.h"

#include "gmock/gmock.h"
#include "graphport/tests/passes/cleanup/outcome.h"

namespace graphport::test {
namespace {

std::string After(std::string_view text) { return Outcome(FoldConditions, text); }

// The names of the branches' nodes that reach the root, for `c` as the condition.
std::string Taken(std::string_view type, std::string_view condition) {
  const std::string outcome = After(absl::StrCat("graph g { c = ge.Const() {value=", condition,
                                                 "} : ?  y = ge.", type, R"((c) <a, b> : ?
                                                 out = ge.NetOutput(y) }
    graph a { first = ge.Const() : ?  out = ge.NetOutput(first) }
    graph b { last = ge.Const() : ?  out = ge.NetOutput(last) })"));
  if (outcome == "c y/first y(y/first) out(y)") return "first";
  return outcome == "c y/last y(y/last) out(y)" ? "last" : outcome;
}

TEST(FoldConditions, FollowsGesTruth) {
  EXPECT_EQ(Taken("If", "bool[](1)"), "first");
  EXPECT_EQ(Taken("If", "bool[](0)"), "last");
  EXPECT_EQ(Taken("StatelessIf", "float32[](0.5)"), "first");
  EXPECT_EQ(Taken("_If", "float32[](-0.0)"), "last");
  EXPECT_EQ(Taken("If", "bool[1](0)"), "first");
  EXPECT_EQ(Taken("If", "int32[2,0]()"), "last");
  EXPECT_EQ(Taken("If", "bool[](absent)"), kUnchanged);
  EXPECT_EQ(Taken("While", "bool[](0)"), kUnchanged);
}

TEST(FoldConditions, AnIndexOutOfRangeTakesTheLastBranch) {
  EXPECT_EQ(Taken("Case", "int32[](0)"), "first");
  EXPECT_EQ(Taken("Case", "int32[](1)"), "last");
  EXPECT_EQ(Taken("Case", "int32[](7)"), "last");
  EXPECT_EQ(Taken("StatelessCase", "int32[](-1)"), "last");
}

std::string AfterOnnxIf(std::string_view condition) {
  return After(absl::StrCat("graph g { c = ", condition, R"( : ?  i = Identity(c) : ?
      y = If(i) <e, t> {else_branch=<0>, then_branch=<1>} : ?  out = Output(y) }
    graph t { yes = Constant() : ?  out = Output(yes) }
    graph e { no = Constant() : ?  out = Output(no) })"));
}

TEST(FoldConditions, FollowsOnnxsTruthAndNeverADefault) {
  EXPECT_EQ(AfterOnnxIf("Initializer() {value=bool[1](0)}"), "c i(c) y/no out(y/no)");
  EXPECT_EQ(AfterOnnxIf("Constant() {value=bool[](1)}"), "c i(c) y/yes out(y/yes)");
  EXPECT_EQ(AfterOnnxIf("Constant() {value=bool[2](1, 1)}"), kUnchanged);
  EXPECT_EQ(AfterOnnxIf("Input() {value=bool[](1)}"), kUnchanged);
}

TEST(FoldConditions, SeesAConstantInABranchButNotInALoop) {
  const auto inside = [](std::string_view owner) {
    return After(absl::StrCat(R"(
      graph g { p = ge.Data() : ?  c = ge.Const() {value=bool[](1)} : ?  y = ge.)",
                              owner, R"((p, c) <b> : ?  out = ge.NetOutput(y) }
      graph b { c = ge.Data() {_parent_node_index=1} : ?  y = ge.If(c, c) <t> : ?
                z = ge.Neg(y) : ?  out = ge.NetOutput(z) }
      graph t { d = ge.Data() {index=0} : ?  out = ge.NetOutput(d) })"));
  };
  EXPECT_EQ(inside("If"), "p c y(p,c) out(y) | c z(c) out(z)");
  EXPECT_EQ(inside("While"), kUnchanged);
}

TEST(FoldConditions, TheBranchWaitsForWhatTheConditionWaitedFor) {
  EXPECT_EQ(After(R"(
    graph g { x = ge.Data() : ?  a = ge.Send()  c = ge.Const() ^a {value=bool[](1)} : ?
              y = ge.If(c, x) <t> : ?  z = ge.Neg(y) : ?  out = ge.NetOutput(z) }
    graph t { d = ge.Data() {index=0} : ?  n = ge.Neg(d) : ?  out = ge.NetOutput(n) })"),
            "x a c^a y/n(x)^c z(y/n) out(z)");
}

}  // namespace
}  // namespace graphport::test
