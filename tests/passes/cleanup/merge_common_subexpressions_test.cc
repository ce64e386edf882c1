#include "graphport/passes/cleanup/merge_common_subexpressions.h"

#include "gmock/gmock.h"
#include "graphport/tests/passes/cleanup/outcome.h"

namespace graphport::test {
namespace {

std::string After(std::string_view text) { return Outcome(MergeCommonSubexpressions, text); }

TEST(MergeCommonSubexpressions, MergesWholeExpressionsAndTheirConstants) {
  EXPECT_EQ(After(R"(graph g {
    x = Input() : ?  k = Initializer() {value=int32[](1)} : ?
    l = Initializer() {value=int32[](1)} : ?
    a = Gemm(x, k) {alpha=2.0, beta=3.0} : ?  b = Gemm(x, l) {beta=3.0, alpha=2.0} : ?
    c = Split(a) : ?, ?  d = Split(b) : ?, ?  out = Output(c:1, d:1) })"),
            "x k a(x,k) c(a) out(c:1,c:1)");
}

TEST(MergeCommonSubexpressions, KeepsNearMissesApart) {
  EXPECT_EQ(After(R"(graph g {
    x = Input() : ?  y = Input() : ?  a = Sub(x, y) : ?  b = Sub(y, x) : ?
    c = Elu(x) {alpha=0.0} : ?  d = Elu(x) {alpha=-0.0} : ?  e = Split(x) : ?  f = Split(x) : ?, ?
    g = Constant() {value=int32[1](0)} : ?  h = Constant() {value=int32[](0)} : ?
    i = Constant() {value=float32[](0)} : ?  j = Constant() {value=int32[](1)} : ?
    k = Input() {value=int32[](1)} : ?  l = Input() {value=int32[](1)} : ?  out = Output(x) })"),
            kUnchanged);
  EXPECT_EQ(After(R"(graph g {
    x = ge.Data() : ?  a = ge.TransData(x) : int8[1,1]@NCHW  b = ge.TransData(x) : int8[1,1]@NHWC
    out = ge.NetOutput(x) })"),
            kUnchanged);
}

TEST(MergeCommonSubexpressions, KeepsAbsentWeightsApart) {
  EXPECT_EQ(After(R"(graph g {
    a = ge.Const() : int8[2]  b = ge.Const() : int8[2]  c = ge.Const() {value=int8[2](absent)} : ?
    d = ge.Const() {value=int8[2](absent)} : ?  out = ge.NetOutput() })"),
            kUnchanged);
}

TEST(MergeCommonSubexpressions, KeepsEffectsApartEvenInsideFunctions) {
  EXPECT_EQ(After(R"(
    graph g { a = RandomNormal() : ?  b = RandomNormal() : ?  c = my.Op() : ?  d = my.Op() : ?
              e = f.draw() : ?  f = f.draw() : ?  g = f.pure() : ?  h = f.pure() : ?
              out = Output(h) }
    graph f.draw { r = RandomNormal() : ?  out = Output(r) }
    graph f.pure { k = Constant() : ?  out = Output(k) })"),
            "a b c d e f g out(g) | r out(r) | k out(k)");
}

TEST(MergeCommonSubexpressions, KeepsApartWhatIsWrittenInPlaceOrReadsAVariable) {
  EXPECT_EQ(After(R"(graph g {
    x = ge.Data() : ?  a = ge.Neg(x) : ?  b = ge.Neg(x) : ?  view = ge.Squeeze(b) : ?
    set = ge.Assign(view, a) : ?  v = ge.Variable() : ?  c = ge.Neg(v) : ?  d = ge.Neg(v) : ?
    out = ge.NetOutput(set) })"),
            kUnchanged);
}

TEST(MergeCommonSubexpressions, ControlInputsMustAgreeAndControlOutputsFollow) {
  EXPECT_EQ(After(R"(graph g {
    t = ge.NoOp()  f = ge.NoOp()  a = ge.Const() ^t {value=int8[](1)} : ?
    b = ge.Const() ^f {value=int8[](1)} : ?  c = ge.Const() ^t {value=int8[](1)} : ?
    out = ge.NetOutput() ^c })"),
            "t f a^t b^f out^a");
}

TEST(MergeCommonSubexpressions, GeResultsKeepTheirNodes) {
  EXPECT_EQ(After(R"(graph g {
    x = ge.Data() : ?  a = ge.Neg(x) : ?  b = ge.Neg(x) : ?  out = ge.NetOutput(a, b) })"),
            kUnchanged);
}

TEST(MergeCommonSubexpressions, ContinuesThroughCaptures) {
  EXPECT_EQ(After(R"(
    graph g { p = Input() : ?  a = Not(p) : ?  b = Not(p) : ?  y = If(p, a, b) <t> : ?
              out = Output(y) }
    graph t { a = Capture() {_parent_node_index=1} : ?  b = Capture() {_parent_node_index=2} : ?
              c = Not(a) : ?  d = Not(b) : ?  e = And(c, d) : ?  out = Output(e) })"),
            "p a(p) y(p,a,a) out(y) | a c(a) e(c,c) out(e)");
}

}  // namespace
}  // namespace graphport::test
