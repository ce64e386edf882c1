#include "graphport/passes/cleanup/remove_identities.h"

#include "gmock/gmock.h"
#include "graphport/tests/passes/cleanup/outcome.h"

namespace graphport::test {
namespace {

std::string After(std::string_view text) { return Outcome(RemoveIdentities, text); }

TEST(RemoveIdentities, BypassesAChainAndKeepsTheResultsName) {
  Model model = Parse(R"(graph g {
    x = Input() : ?  a = Identity(x) : ?  b = Identity(a) : ?  c = Add(a, b) : ?
    y = Identity(c) : ?  out = Output(y) })");
  EXPECT_EQ(Outcome(RemoveIdentities, model), "x c(x,x) out(c)");
  EXPECT_EQ(model.root().input({Named(model.root(), "out"), 0}).name, "y");
}

TEST(RemoveIdentities, KeepsTheOnlyWayToNameAResult) {
  EXPECT_EQ(After(R"(graph g {
    x = Input() : ?  a = Identity(x) : ?  b = Relu(x) : ?  c = Identity(b) : ?
    out = Output(a, b, c) })"),
            kUnchanged);
  EXPECT_EQ(After(R"(graph g {
    x = ge.Data() : ?  a = ge.Relu(x) : ?  y = ge.Identity(a) : ?  out = ge.NetOutput(y) })"),
            kUnchanged);
}

TEST(RemoveIdentities, OrderingsThroughItSurvive) {
  EXPECT_EQ(After(R"(graph g {
    x = ge.Data() : ?  before = ge.Send()  a = ge.Relu(x) : ?  i = ge.Identity(a) ^before : ?
    after = ge.NoOp() ^i  y = ge.Neg(i) : ?  out = ge.NetOutput(y) })"),
            "x before a(x) after^before^a y(a)^before out(y)");
}

TEST(RemoveIdentities, KeepsAJunctionOfManyControlEdges) {
  EXPECT_EQ(After(R"(graph g {
    x = ge.Data() : ?  a = ge.NoOp()  b = ge.NoOp()  c = ge.NoOp()  d = ge.NoOp()  e = ge.NoOp()
    i = ge.Identity(x) ^a ^b ^c ^d ^e : ?  y = ge.Neg(i) : ?  out = ge.NetOutput(y) })"),
            kUnchanged);
}

TEST(RemoveIdentities, KeepsThePivotOfABranch) {
  EXPECT_EQ(After(R"(graph g {
    p = ge.Data() : ?  s = ge.Switch(p, p) : ?, ?  pivot = ge.Identity(s:1) : ?
    k = ge.Const() ^pivot : ?  gate = ge.StreamSwitch(p, p)  gated = ge.Identity(k) ^gate : ?
    y = ge.Neg(gated) : ?  out = ge.NetOutput(y) })"),
            kUnchanged);
}

TEST(RemoveIdentities, KeepsACopyOfMemoryThatIsWritten) {
  EXPECT_EQ(After(R"(graph g {
    x = ge.Data() : ?  v = ge.Variable() : ?  view = ge.Squeeze(v) : ?  old = ge.Identity(view) : ?
    copy = ge.Identity(x) : ?  flat = ge.Flatten(copy) : ?  new = ge.InplaceAdd(flat, x, x) : ?
    y = ge.Add(old, x) : ?  out = ge.NetOutput(y, new) })"),
            kUnchanged);
}

TEST(RemoveIdentities, KeepsNearMisses) {
  EXPECT_EQ(After(R"(graph g {
    x = Input() : ?  a = my.Identity(x) : ?  b = ge.Identity(a) : ?  y = Neg(b) : ?
    out = Output(y) })"),
            kUnchanged);
  EXPECT_EQ(After(R"(graph g {
    x = ge.Data() : int8[1,2,2,2]@NCHW  i = ge.Identity(x) : int8[1,2,2,2]@NHWC
    y = ge.Neg(i) : ?  out = ge.NetOutput(y) })"),
            kUnchanged);
}

}  // namespace
}  // namespace graphport::test
