#include "graphport/passes/cleanup/inline_calls.h"

#include "absl/strings/str_replace.h"
#include "gmock/gmock.h"
#include "graphport/tests/passes/cleanup/outcome.h"

namespace graphport::test {
namespace {

std::string After(std::string_view text) { return Outcome(InlineCalls, text); }

using ::testing::HasSubstr;

TEST(InlineCalls, NamesNestedFunctionsAfterTheirCalls) {
  EXPECT_EQ(After(R"(
    graph g { x = Input() : ?  p = f.outer(x) : ?  q = f.inner(p) : ?  out = Output(q) }
    graph f.outer { a = Input() : ?  b = f.inner(a) : ?  c = Add(a, b) : ?  out = Output(c) }
    graph f.inner { a = Input() : ?  n = Neg(a) : ?  out = Output(n) })"),
            "x p/b/n(x) p/c(x,p/b/n) q/n(p/c) out(q/n)");
}

TEST(InlineCalls, BindsGeInputsAndResultsAndKeepsTheResultsNode) {
  EXPECT_EQ(After(R"(
    graph g { x = ge.Data() : ?  y = ge.Data() : ?  c = ge.PartitionedCall(x, y) <b> : ?, ?
              out = ge.NetOutput(c:1) }
    graph b { p = ge.Data() {_parent_node_index=1} : ?  q = ge.Data() {_parent_node_index=0} : ?
              d = ge.PartitionedCall(p, q) <e> : ?  out = ge.NetOutput(d, p) }
    graph e { q = ge.Data() {index=1} : ?  p = ge.Data() {index=0} : ?  s = ge.Sub(p, q) : ?
              out = ge.NetOutput(s) })"),
            "x y c/d/s(y,x) c(c/d/s,y) out(c:1)");
}

TEST(InlineCalls, ControlEdgesMeetAtOneJunctionOnEachSide) {
  EXPECT_EQ(After(R"(
    graph g { x = ge.Data() : ?  a = ge.NoOp()  b = ge.NoOp()
              c = ge.StatefulPartitionedCall(x) ^a ^b <body> : ?  y = ge.Neg(c) : ?  z = ge.NoOp() ^c
              out = ge.NetOutput(y) }
    graph body { p = ge.Data() {index=0} : ?  s = ge.Send()  n = ge.Neg(p) : ?
                 out = ge.NetOutput(n) })"),
            "x a b c/start^a^b c/s^c/start c/n(x)^c/start c/finish^c/s^c/n c/value(c/n)^c/finish "
            "y(c/value) z^c/finish out(y)");
}

TEST(InlineCalls, AnOrderingSurvivesAnEmptyBody) {
  EXPECT_EQ(After(R"(
    graph g { x = Input() : ?  a = Neg(x) : ?  c = f.same(x) ^a : ?  y = Neg(c) : ?
              out = Output(y) }
    graph f.same { p = Input() : ?  out = Output(p) })"),
            "x a(x) c/value(x)^a y(c/value) out(y)");
}

TEST(InlineCalls, AConstantStaysInTheBranchOfItsCall) {
  EXPECT_EQ(After(R"(
    graph g { p = ge.Data() : ?  s = ge.Switch(p, p) : ?, ?  c = ge.PartitionedCall(s:1) <b> : ?
              m = ge.Merge(s, c) : ?  out = ge.NetOutput(m) }
    graph b { k = ge.Const() : ?  out = ge.NetOutput(k) })"),
            "p s(p,p) c/value(s:1) c/k^c/value m(s,c/k) out(m)");
}

TEST(InlineCalls, LeavesAMissingBodyAVariableAndAStream) {
  EXPECT_EQ(After(R"(
    graph g { a = ge.PartitionedCall() <elsewhere> : ?  b = ge.PartitionedCall() <v> : ?
              c = ge.PartitionedCall() <k> {_stream_label="s"} : ?  out = ge.NetOutput(a, b, c) }
    graph v { v = ge.Variable() : ?  out = ge.NetOutput(v) }
    graph k { k = ge.Const() : ?  out = ge.NetOutput(k) })"),
            kUnchanged);
}

TEST(InlineCalls, RefusesBrokenBindings) {
  EXPECT_THAT(After(R"(graph g { c = ge.PartitionedCall() <b> : ?  out = ge.NetOutput(c) }
                       graph b { p = ge.Data() {index=3} : ?  out = ge.NetOutput(p) })"),
              HasSubstr("graph 'b', node 'p' (Data): it is bound to no input"));
  EXPECT_THAT(After(R"(graph g { c = f.none() : ?  out = Output(c) }
                       graph f.none { out = Output() })"),
              HasSubstr("node 'c' (none): 'none' gives nothing for its output 0"));
}

TEST(InlineCalls, RefusesRecursion) {
  EXPECT_THAT(After(R"(graph g { y = f.a() : ?  out = Output(y) }
                       graph f.a { y = f.b() : ?  out = Output(y) }
                       graph f.b { y = f.a() : ?  out = Output(y) })"),
              HasSubstr("the function 'a' calls itself"));
}

// Each function has `calls`, where $0 stands for the next one.
std::string Tower(int height, std::string_view calls) {
  std::string text = "graph g { y = f.n0() : ?  out = Output(y) }";
  for (int i = 0; i < height; ++i) {
    absl::StrAppend(&text, "graph f.n", i, " { ",
                    absl::StrReplaceAll(calls, {{"$0", absl::StrCat("f.n", i + 1)}}),
                    " out = Output(y) }");
  }
  return text;
}

TEST(InlineCalls, RefusesHugeExpansionsAtOnce) {
  EXPECT_THAT(After(Tower(70, "x = $0() : ?  y = $0() : ?")), HasSubstr("calls expand to more"));
  EXPECT_THAT(After(Tower(500, "y = $0() : ?")), HasSubstr("nest more than 100 deep"));
}

}  // namespace
}  // namespace graphport::test
