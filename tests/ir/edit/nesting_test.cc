#include "graphport/ir/edit/nesting.h"

#include "graphport/ir/boundary.h"
#include "graphport/ir/query/subgraphs.h"
#include "graphport/tests/ir/edit/fixture.h"

namespace graphport::test {
namespace {

using Nesting = ModelTest;

TEST_F(Nesting, AttachAndEraseSubgraphs) {
  Given(
      R"(graph main { n = ge.Case() <a> }  graph a { m = ge.Case() <b> }  graph b { k = ge.NoOp() }
           graph spare { s = ge.NoOp() })");
  EXPECT_THAT(AttachSubgraph(model, root(), Id("n"), 2, GraphOf("s")), FailsWith("first"));
  EXPECT_THAT(AttachSubgraph(model, root(), Id("n"), 1, GraphOf("k")), FailsWith("not free"));
  EXPECT_THAT(AttachSubgraph(model, GraphOf("s"), Id("s"), 0, GraphOf("s")), FailsWith("not free"));
  EXPECT_THAT(AttachSubgraph(model, GraphOf("m"), Id("m"), 0, GraphOf("s")), Succeeds());
  EXPECT_EQ(model.graphs().size(), 3);
  EraseSubgraphs(model, root(), Id("n"));
  EXPECT_EQ(model.graphs().size(), 1);
  EXPECT_TRUE(NodeOf("n").subgraphs.empty());
}

TEST_F(Nesting, AppendAnInput) {
  Given(R"(graph main { n = ge.PartitionedCall(_, _) <f> }
           graph f { a = ge.Data() {index=0} : ?  b = ge.Data() {index=1} : ? })");
  EXPECT_THAT(AppendInput(model, root(), Id("n")), FailsWith("not an input"));
  EXPECT_THAT(AppendInput(model, GraphOf("a"), Id("a")), Succeeds());
  EXPECT_EQ(Labels(GraphOf("a"), InputsOf(GraphOf("a"))), "b a");
  EXPECT_EQ(OwnerInputOf(model, GraphOf("a"), Id("a")), 0);
}

}  // namespace
}  // namespace graphport::test
