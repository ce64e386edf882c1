#include "graphport/passes/cleanup/remove_dead_code.h"

#include "gmock/gmock.h"
#include "graphport/tests/passes/cleanup/outcome.h"

namespace graphport::test {
namespace {

std::string After(std::string_view text) { return Outcome(RemoveDeadCode, text); }

TEST(RemoveDeadCode, ErasesWhatNoResultNeedsButNoInput) {
  EXPECT_EQ(After(R"(graph g {
    x = Input() : ?  unused = Input() : ?  w = Initializer() {value=int32[](1)} : ?
    a = Add(x, w) : ?  b = Mul(a, a) : ?  y = Relu(x) : ?  out = Output(y) })"),
            "x unused y(x) out(y)");
}

TEST(RemoveDeadCode, KeepsEffectsUnknownOperatorsAndTheOtherFamily) {
  EXPECT_EQ(After(R"(graph g {
    x = Input() : ?  a = Neg(x) : ?  r = RandomNormalLike(a) : ?  u = my.Relu(x) : ?
    v = Novel(x) : ?  mixed = ge.Relu(x) : ?  out = Output(x) })"),
            kUnchanged);
  EXPECT_EQ(After(R"(graph g {
    x = ge.Data() : ?  v = ge.Variable() : ?  set = ge.Assign(v, x) : ?  send = ge.Send()
    sum = ge.HcomAllReduce(x) : ?  placed = ge.Relu(x) {_stream_label="s"} : ?
    in_place = ge.Add(x, x) {reference=true} : ?  out = ge.NetOutput(x) })"),
            kUnchanged);
}

TEST(RemoveDeadCode, AControlEdgeIsAUse) {
  EXPECT_EQ(After(R"(graph g {
    x = ge.Data() : ?  a = ge.Relu(x) : ?  join = ge.NoOp() ^a  idle = ge.NoOp() ^a
    out = ge.NetOutput(x) ^join })"),
            "x a(x) join^a out(x)^join");
}

TEST(RemoveDeadCode, AGeGraphThatNamesNoResultsReturnsItsLastNodes) {
  EXPECT_EQ(After("graph g { x = ge.Data() : ?  y = ge.Relu(x) : ? }"), kUnchanged);
  EXPECT_EQ(After(R"(graph g {
    x = ge.Data() : ?  y = ge.Relu(x) : ?  z = ge.Neg(x) : ?  r = ge._RetVal(y) {retval_index=0} })"),
            "x y(x) r(y)");
}

TEST(RemoveDeadCode, ACaptureIsAUseAtAnyDepthUntilNothingReadsIt) {
  EXPECT_EQ(After(R"(
    graph g { p = Input() : ?  a = Not(p) : ?  b = Not(p) : ?  y = If(p, a, b) <t> : ?
              out = Output(y) }
    graph t { a = Capture() {_parent_node_index=1} : ?  b = Capture() {_parent_node_index=2} : ?
              y = If(b, a, b) <u> : ?  out = Output(y) }
    graph u { a = Capture() {_parent_node_index=1} : ?  b = Capture() {_parent_node_index=2} : ?
              dead = Not(a) : ?  out = Output(b) })"),
            "p b(p) y(p,b) out(y) | b y(b,b) out(y) | b out(b)");
}

TEST(RemoveDeadCode, AnOwnerIsAsPureAsItsSubgraphs) {
  EXPECT_EQ(After(R"(
    graph g { p = Input() : ?  pure = If(p) <t> : ?  random = If(p) <u> : ?  out = Output(p) }
    graph t { c = Constant() : ?  out = Output(c) }
    graph u { r = RandomNormal() : ?  out = Output(r) })"),
            "p random(p) out(p) | r out(r)");
}

TEST(RemoveDeadCode, ErasesFunctionsThatOnlyDeadCodeCalls) {
  EXPECT_EQ(After(R"(
    graph g { x = Input() : ?  y = f.used(x) : ?  z = f.unused(x) : ?  out = Output(y) }
    graph f.used { a = Input() : ?  b = f.inner(a) : ?  out = Output(b) }
    graph f.inner { c = Input() : ?  out = Output(c) }
    graph f.unused { d = Input() : ?  out = Output(d) }
    graph f.cyclic { e = f.cyclic() : ?  out = Output(e) })"),
            "x y(x) out(y) | a b(a) out(b) | c out(c)");
}

}  // namespace
}  // namespace graphport::test
