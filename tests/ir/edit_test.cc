#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "graphport/ir/boundary.h"
#include "graphport/ir/edit/annotations.h"
#include "graphport/ir/edit/control_edges.h"
#include "graphport/ir/edit/descriptor_fields.h"
#include "graphport/ir/edit/edges.h"
#include "graphport/ir/edit/graph_builder.h"
#include "graphport/ir/edit/port_names.h"
#include "graphport/ir/edit/propagation.h"
#include "graphport/ir/edit/rewire.h"
#include "graphport/ir/edit/slots.h"
#include "graphport/ir/query/adjacency.h"
#include "graphport/ir/query/subgraphs.h"
#include "graphport/ir/verifier.h"
#include "graphport/tests/ir/parse.h"

namespace graphport {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class EditTest : public ::testing::Test {
 public:
  NodeId Id(std::string_view label) { return test::Named(graph, label); }
  std::string Text() const { return ToText(model); }
  void TearDown() override { EXPECT_TRUE(Verify(model).empty()); }

  Model model = test::Parse(R"(graph g {
    x = ge.Data() : float32[2]@NCHW
    k = ge.Const() : float32[2]
    early = ge.NoOp()
    a = ge.Add(x, k) ^early {_input_name_key=["x1", "x2"], _input_name_value=[0, 1]} : float32[2]
    b = ge.Relu(a) : float32[2]
    c = ge.Neg(a) : float32[2]
    late = ge.NoOp() ^a
    spare = ge.Abs(_) : float32[2]
    other = ge.Sub(_, _) : float32[2]
  })");
  Graph& graph = model.root();
};

TEST_F(EditTest, EdgesAreCheckedAndKeepTheirPlace) {
  EXPECT_FALSE(AddEdge(graph, {Id("x"), 0}, {Id("b"), 0}).ok());
  EXPECT_FALSE(RemoveEdge(graph, ValueId{Id("x"), 0}, SlotId{Id("b"), 0}).ok());
  EXPECT_FALSE(RemoveEdge(graph, Id("x"), Id("b")).ok());
  ASSERT_TRUE(RetargetEdge(graph, SlotId{Id("b"), 0}, SlotId{Id("spare"), 0}).ok());
  ASSERT_TRUE(RetargetEdge(graph, Id("a"), Id("late"), Id("other")).ok());
  EXPECT_EQ(test::Labels(graph, SuccessorsOf(graph, Id("a"))), "spare c other");
  DisconnectAll(graph, Id("a"));
  EXPECT_FALSE(HasPredecessors(graph, Id("a")) || HasSuccessors(graph, Id("a")));
}

TEST_F(EditTest, IsolatingKeepsEveryOrdering) {
  EXPECT_FALSE(Bypass(graph, Id("a")).ok());
  ASSERT_TRUE(Isolate(graph, Id("a"), {0}).ok());
  EXPECT_THAT(Text(), HasSubstr("b = ge.Relu(x) ^k ^early"));
  EXPECT_THAT(Text(), HasSubstr("late = ge.NoOp() ^x ^k ^early"));
}

TEST_F(EditTest, ReplacingMovesDataEdgesAndCopiesControlEdges) {
  ASSERT_TRUE(ReplaceEdges(graph, Id("a"), Id("other"), {1, 0}, {0}).ok());
  EXPECT_THAT(Text(), HasSubstr("other = ge.Sub(k, x) ^early"));
  EXPECT_THAT(Text(), HasSubstr("late = ge.NoOp() ^a ^other"));
  ASSERT_TRUE(MoveSuccessors(graph, Id("other"), Id("spare")).ok());
  EXPECT_EQ(test::Labels(graph, SuccessorsOf(graph, Id("spare"))), "b c late");
}

TEST_F(EditTest, InsertingAfterTakesTheControlSuccessorsButBeforeDoesNot) {
  ASSERT_TRUE(InsertBefore(graph, {Id("b"), 0}, Id("spare")).ok());
  EXPECT_EQ(test::Labels(graph, SuccessorsOf(graph, Id("a"))), "spare c late");
  ASSERT_TRUE(InsertAfter(graph, {Id("a"), 0}, {SlotId{Id("c"), 0}}, Id("other"), 1).ok());
  EXPECT_EQ(test::Labels(graph, SuccessorsOf(graph, Id("other"))), "c late");
  EXPECT_FALSE(graph.HasControlEdge(Id("a"), Id("late")));
}

TEST_F(EditTest, ControlEdgesAreCopiedOnceAndMoved) {
  CopyControlInputs(graph, Id("a"), Id("b"));
  MoveControlInputs(graph, Id("a"), Id("b"));
  EXPECT_EQ(test::Labels(graph, graph.control_outputs(Id("early"))), "b");
  CopyControlOutputs(graph, Id("a"), Id("c"));
  MoveControlOutputs(graph, Id("a"), Id("b"));
  EXPECT_EQ(test::Labels(graph, graph.control_inputs(Id("late"))), "c b");
}

TEST_F(EditTest, PortNamesAndEdgesFollowTheirSlots) {
  ASSERT_TRUE(RemoveInputs(model, graph, Id("a"), {0}).ok());
  EXPECT_EQ(ProducerOf(graph, {Id("a"), 0}), Id("k"));
  EXPECT_THAT(PortNamesOf(graph.node(Id("a")), Side::kInput), ElementsAre("x2"));
  GrowInputs(model, graph, Id("b"), 3);
  GrowOutputs(graph, Id("b"), 2);
  EXPECT_THAT(Text(), HasSubstr("b = ge.Relu(a, _, _)"));
  ASSERT_TRUE(ShrinkInputs(model, graph, Id("b"), 2).ok());
  ASSERT_TRUE(ShrinkOutputs(model, graph, Id("a"), 0).ok());
  EXPECT_THAT(Text(), HasSubstr("b = ge.Relu(_, _)"));
}

TEST_F(EditTest, NotesAreAttributes) {
  AddEvent(graph, Id("a"), EventRole::kSend, 7);
  AddEvent(graph, Id("a"), EventRole::kSend, 3);
  EXPECT_THAT(EventsOf(graph.node(Id("a")), EventRole::kSend), ElementsAre(7, 3));
  EXPECT_TRUE(EventsOf(graph.node(Id("a")), EventRole::kReceive).empty());
  RecordOriginalNames(graph, Id("b"), {"p", "q"});
  RecordOrigins(graph, Id("c"), {Id("b"), Id("a")});
  RecordOriginalNames(graph, Id("b"), {});
  MarkConstantInputs(graph, Id("a"));
  graph.SetAttribute(Id("late"), "_next_iteration_node", "x");
  RenameWithReferences(graph, Id("x"), "input");
  EXPECT_THAT(Text(), HasSubstr(R"(Neg(a) {_datadump_original_op_names=["p", "q", "a"]})"));
  EXPECT_THAT(Text(), HasSubstr(R"(Relu(a) {_datadump_original_op_names=[""]})"));
  EXPECT_THAT(Text(), HasSubstr("is_input_const=[false, true]"));
  EXPECT_THAT(Text(), HasSubstr(R"(_next_iteration_node="input")"));
}

TEST_F(EditTest, ShapesPropagateButLayoutsDoNot) {
  const SlotId slot{Id("a"), 0};
  graph.SetType(slot, graph.output({Id("k"), 0}).type);
  SetShape(graph, ValueId{Id("x"), 0}, {4, -1});
  PropagateOutputTypes(graph, Id("x"));
  EXPECT_EQ(ToText(graph.input(slot).type), "float32[4,?]");
  EXPECT_EQ(graph.input(slot).type->attributes.Get<std::string_view>("origin_data_type"),
            "DT_FLOAT");
  EXPECT_EQ(FieldOf(*graph.input(slot).type, kRealDimCount), 2);
  graph.header().attributes = model.pool().With({}, "_graph_unknown_flag", true);
  SetShape(graph, slot, {1});
  PropagateOutputTypes(graph, Id("x"));
  EXPECT_EQ(ToText(graph.input(slot).type), "float32[1]");
}

TEST_F(EditTest, ALayoutChainGoesBeforeAnInput) {
  const std::vector<LayoutStep> steps = {{{kGeDialect, "TransData", "t1"}, "NCHW", "NHWC"},
                                         {{kGeDialect, "TransData", "t2"}, "NHWC", "ND"}};
  ASSERT_TRUE(InsertLayoutChain(graph, {Id("a"), 0}, steps).ok());
  EXPECT_THAT(Text(), HasSubstr("t1 = ge.TransData(x) : float32[2]@NHWC"));
  EXPECT_EQ(FollowOnlyConsumer(graph, Id("x"), 3).value_or(kNoNode), Id("a"));
  EXPECT_FALSE(FollowOnlyConsumer(graph, Id("x"), 4).ok());
}

TEST_F(EditTest, ABuilderExtendsAGraphOrLeavesItAlone) {
  const std::string before = Text();
  GraphBuilder bad;
  bad.UseNode("b", Id("b"))
      .AddNode("n", "Relu", 1, {nullptr})
      .Link({"n", 1}, {"b"})
      .Order("n", "z");
  const absl::Status status = bad.BuildInto(graph);
  EXPECT_THAT(status.message(), ::testing::AllOf(HasSubstr("no output 1"), HasSubstr("fed twice"),
                                                 HasSubstr("no node 'z'")));
  EXPECT_EQ(Text(), before);
  GraphBuilder good;
  good.Link({"b"}, {"n"})
      .Order("c", "n")
      .UseNode("b", Id("b"))
      .UseNode("c", Id("c"))
      .AddNode("n", "Relu", 1, {nullptr});
  ASSERT_TRUE(good.BuildInto(graph).ok());
  EXPECT_EQ(good.Find("n"), Id("n"));
  EXPECT_THAT(Text(), HasSubstr("n = ge.Relu(b) ^c"));
}

TEST_F(EditTest, ABuiltSubgraphIsBoundToItsOwnerAndFollowsItsSlots) {
  graph.SetOperator(Id("a"), kGeDialect, "PartitionedCall");
  GraphBuilder builder;
  builder.AddInput(nullptr, {}, 0)
      .AddInput(nullptr, {{"r"}}, 1)
      .AddNode("r", "Relu", 1, {nullptr})
      .AddNode("v", "Variable", 0, {})
      .AddResult({"r"}, 0);
  const absl::StatusOr<GraphId> body = builder.BuildSubgraph(model, graph, Id("a"), "f");
  ASSERT_TRUE(body.ok()) << body.status();
  EXPECT_EQ(test::Labels(model.graph(*body), model.graph(*body).nodes()),
            "f/Data_0 f/Data_1 f/r v f/Node_Output");
  EXPECT_THAT(Text(),
              HasSubstr("f/Data_0 = ge.Data(_) {_parent_node_index=0, index=0} : float32[2]@NCHW"));
  EXPECT_EQ(SubgraphOutputsOf(model, graph.node(Id("a"))).size(), 1);
  EXPECT_FALSE(RemoveInputs(model, graph, Id("a"), {1}).ok());
  ASSERT_TRUE(RemoveInputs(model, graph, Id("a"), {0}).ok());
  EXPECT_THAT(Text(), HasSubstr("f/Data_1 = ge.Data(_) {_parent_node_index=0, index=0}"));
}

TEST_F(EditTest, ABuilderMakesReturnNodesForAnyNumberOfOwners) {
  graph.header().attributes = model.pool().With({}, "_session_graph_id", "0_1");
  GraphBuilder builder;
  builder.AddInput(nullptr, {{"m"}}, 0)
      .AddNode("m", "Merge", 2, {nullptr}, model.pool().With({}, "_next_iteration_node", "next"))
      .AddNode("next", "NextIteration", 1, {nullptr})
      .AddResult({"m"}, 0)
      .UseReturnNodes();
  ASSERT_TRUE(builder.BuildSubgraph(model, graph, Id("a"), "f").ok());
  const Graph& second = model.graph(builder.BuildSubgraph(model, graph, Id("b"), "h").value());
  EXPECT_EQ(ResultsOf(second), std::vector{ValueId{builder.Find("m")}});
  EXPECT_EQ(OwnerOutputOf(model, second, {builder.Find("m_RetVal_0")}), 0);
  EXPECT_EQ(ToText(second.output({builder.Find("Data_0")}).type), "float32[2]");
  EXPECT_TRUE(second.header().attributes.Has("_session_graph_id"));
  EXPECT_THAT(Text(), HasSubstr(R"(_next_iteration_node="h/next")"));
  EXPECT_THAT(Text(), HasSubstr("h/m_RetVal_0 = ge.FrameworkOp(h/m)"));
  EXPECT_EQ(OperatorType(second.node(builder.Find("m_RetVal_0"))), "_RetVal");
}

}  // namespace
}  // namespace graphport
