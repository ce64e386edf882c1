#include <gtest/gtest.h>

#include "graphport/ir/query/constants.h"
#include "graphport/ir/query/dump_stages.h"
#include "graphport/ir/query/ge_order.h"
#include "graphport/ir/query/unknown_shapes.h"
#include "graphport/tests/ir/parse.h"

namespace graphport {
namespace {

using test::Named;

TEST(GeOrderTest, EachOrderPlacesReadyNodesItsOwnWay) {
  const Model model = test::Parse(R"(graph g {
    k = ge.Const() : ?
    x = ge.Data() : ?
    b = ge.Relu(x) : ?
    c = ge.Relu(x) : ?
    a = ge.Relu(x) : ?
    sum = ge.Add(a, k) : ?
  })");
  const auto order = [&](GeOrder kind) {
    return test::Labels(model.root(), GeOrderOf(model.root(), kind).value());
  };
  EXPECT_EQ(order(GeOrder::kDepthFirst), "x a c b k sum");
  EXPECT_EQ(order(GeOrder::kDepthFirstReversed), "x b c a k sum");
  EXPECT_EQ(order(GeOrder::kBreadthFirst), "x a b c k sum");
  EXPECT_EQ(order(GeOrder::kByName), "k x a b c sum");
}

TEST(GeOrderTest, DeclaredInputsLeadAndOnlyBackEdgesMayCloseACycle) {
  Model model = test::Parse(R"(graph g {
    a = ge.Data() : ?
    b = ge.Data() : ?
    next = ge.NextIteration(merge) : ?
    merge = ge.Merge(a, next) : ?
  })");
  Graph& graph = model.root();
  const auto order = GeOrderOf(graph, GeOrder::kDepthFirst, {Named(graph, "b"), Named(graph, "a")});
  EXPECT_EQ(test::Labels(graph, order.value()), "b a merge next");
  graph.AddControlEdge(Named(graph, "next"), Named(graph, "merge"));
  EXPECT_FALSE(SortModel(model).ok());
}

class NestedTest : public ::testing::Test {
 public:
  std::string ConstantAt(const Graph& graph, std::string_view label) const {
    const std::optional<NodeRef> found = ConstantBehind(model, graph, {Named(graph, label), 0});
    return found ? LabelOf(model.graph(found->graph), found->node) : "none";
  }

  Model model = test::Parse(R"(graph g {
    k = ge.Const() : int32[]
    fixed = ge.Enter(k) {is_constant=true} : int32[]
    twice = ge.Enter(fixed) {is_constant=true} : int32[]
    moving = ge.Enter(k) {is_constant=false} : int32[]
    loop = ge.While(k, twice) <cond, body> : int32[], int32[]
  }
  graph cond {
    i = ge.Data() {_parent_node_index=0} : int32[]
    n = ge.Data() {_parent_node_index=1} : int32[]
    out = ge.NetOutput(i)
  }
  graph body {
    i = ge.Data() {_parent_node_index=0} : int32[]
    n = ge.Data() {_parent_node_index=1} : int32[]
    call = ge.PartitionedCall(n) <f> : int32[]
    out = ge.NetOutput(call, n)
  }
  graph f {
    p = ge.Data() {_parent_node_index=0} : int32[]
    u = ge.Unique(p) : int32[?]
    out = ge.NetOutput(p)
  })");
  const Graph& root = model.root();
  const Graph& cond = model.graph(GraphId{1});
  const Graph& body = model.graph(GraphId{2});
  const Graph& callee = model.graph(GraphId{3});
};

TEST_F(NestedTest, ConstantsAreTracedUntilALoopChangesThem) {
  EXPECT_EQ(ConstantAt(callee, "p"), "k");
  EXPECT_EQ(ConstantAt(cond, "n"), "k");
  EXPECT_EQ(ConstantAt(cond, "i"), "none");
  EXPECT_EQ(ConstantAt(body, "i"), "none");
  EXPECT_EQ(ConstantAt(root, "moving"), "none");
  EXPECT_EQ(OuterProducerOf(model, callee, Named(callee, "p")),
            (NodeRef{body.id(), Named(body, "n")}));
}

TEST_F(NestedTest, BindingsAreFoundFromBothSides) {
  const Node& loop = root.node(Named(root, "loop"));
  EXPECT_EQ(OuterSourceOf(model, body, Named(body, "n")),
            (ValueRef{root.id(), {Named(root, "twice"), 0}}));
  EXPECT_EQ(InputsBoundTo(model, loop, 1).size(), 2);
  EXPECT_EQ(SubgraphsOf(loop), (std::vector{cond.id(), body.id()}));
  EXPECT_EQ(SubgraphAt(model, loop, 2), nullptr);
  EXPECT_EQ(&OutermostGraph(model, callee), &root);
  EXPECT_TRUE(IsVaryingLoopInput(model, body, Named(body, "i")));
  EXPECT_FALSE(IsVaryingLoopInput(model, body, Named(body, "n")));
  EXPECT_TRUE(IsSubgraphInput(model, body, Named(body, "i")));
  model.root().SetAttribute(Named(root, "loop"), "_is_unknown_shape", true);
  EXPECT_FALSE(IsSubgraphInput(model, body, Named(body, "i")));
}

TEST_F(NestedTest, AnUnknownShapeShowsAtEveryLevelAbove) {
  EXPECT_TRUE(HasUnknownShape(model, root, Named(root, "loop")));
  EXPECT_FALSE(HasUnknownShape(model, root, Named(root, "twice")));
  EXPECT_FALSE(IsPartitionedByShape(model, callee));
  model.root().header().attributes = model.pool().With({}, "_dynamic_shape_partitioned", true);
  EXPECT_TRUE(IsPartitionedByShape(model, callee));
}

TEST_F(NestedTest, SortingNumbersSubgraphsRightAfterTheirOwner) {
  ASSERT_TRUE(SortModel(model).value());
  EXPECT_EQ(cond.node(Named(cond, "i")).number, root.node(Named(root, "loop")).number + 1);
  EXPECT_FALSE(SortModel(model).value());
}

TEST(DumpStagesTest, EachLevelPicksItsStages) {
  EXPECT_TRUE(IsDumped("Anything", "1") && !IsDumped("AfterAicpu", "1"));
  EXPECT_TRUE(IsDumped("PreRunBegin", "") && IsDumped("RunCustomPassBegin", "2") &&
              !IsDumped("Anything", "2"));
  EXPECT_TRUE(IsDumped("Build", "3") && !IsDumped("Build", "4"));
  EXPECT_TRUE(IsDumped("AfterFusion", "Build|Fusion") && !IsDumped("PreRunBegin", "Build|Fusion"));
}

}  // namespace
}  // namespace graphport
