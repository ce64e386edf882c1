#include "graphport/ir/edit/references.h"

#include "graphport/tests/ir/edit/fixture.h"

namespace graphport::test {
namespace {

using References = ModelTest;

TEST_F(References, FollowNodesThatSwapNames) {
  GivenNodes(R"(a = ge.Variable() : ?  b = ge.Variable() : ?
                w = ge.Assign(a) {ref_var_src_var_name="a", _stream_label="a"})");
  RenameNodes(model, root(), {{Id("a"), "b"}, {Id("b"), "a"}});
  EXPECT_EQ(Inputs("w"), "b");
  EXPECT_EQ(Text("w", kSourceVariable), R"("b")");
  EXPECT_EQ(Text("w", "_stream_label"), R"("a")");
}

TEST_F(References, ANameThatIsTakenGetsASuffix) {
  GivenNodes(R"(a = ge.NextIteration()  b = ge.NextIteration()
                m = ge.Merge() {_next_iteration_node="a"}
                n = ge.Merge() {_next_iteration_node="b"})");
  RenameWithReferences(root(), Id("b"), "a");
  EXPECT_EQ(Text("m", "_next_iteration_node"), R"("a")");
  EXPECT_EQ(Text("n", "_next_iteration_node"), R"("a_1")");
}

TEST_F(References, ReachIntoSubgraphsThatDoNotHideTheName) {
  Given(R"(graph main { v = ge.Variable() : ?  n = ge.If() <f, g> }
           graph f { outer = ge.Assign() {ref_var_src_var_name="v"} }
           graph g { v = ge.RefData() : ?  inner = ge.Assign() {ref_var_src_var_name="v"} })");
  RenameNodes(model, root(), {{Named(root(), "v"), "state"}});
  EXPECT_EQ(Text("outer", kSourceVariable), R"("state")");
  EraseNodes(model, root(), {Id("state")});
  EXPECT_EQ(Text("outer", kSourceVariable), "absent");
  EXPECT_EQ(Text("inner", kSourceVariable), R"("v")");
}

}  // namespace
}  // namespace graphport::test
