#include "graphport/ir/edit/slots.h"

#include "graphport/ir/boundary.h"
#include "graphport/ir/edit/descriptor_fields.h"
#include "graphport/ir/edit/descriptors.h"
#include "graphport/ir/edit/port_names.h"
#include "graphport/tests/ir/edit/fixture.h"

namespace graphport::test {
namespace {

using testing::ElementsAre;

class Slots : public ModelTest {
 protected:
  std::string Ports(std::string_view label, Side side = Side::kInput) {
    return absl::StrJoin(PortNamesOf(NodeOf(label), side), " ");
  }
};

TEST_F(Slots, RemovingAnInputKeepsNamesAndConsumerOrder) {
  GivenNodes(R"(
    x = ge.Data() : ?
    n = ge.Op(x, _, x) {_input_name_key=["bias", "x1", "x2"], _input_name_value=[1, 0, 2],
                        _opt_input=["bias", "x2"]} : ?
    later = ge.Abs(x) : ?)");
  EXPECT_THAT(RemoveInputs(model, root(), Id("n"), {3}), FailsWith("no input 3"));
  EXPECT_THAT(RemoveInputs(model, root(), Id("n"), {0, 1}), Succeeds());
  EXPECT_EQ(Uses("x"), "n later");
  EXPECT_EQ(Ports("n"), "x2");
  EXPECT_EQ(Text("n", "_opt_input"), R"(["x2"])");
}

TEST_F(Slots, VariadicPortsStayConsecutive) {
  GivenNodes(R"(n = ge.ConcatV2(_, _, _, _) {_input_name_idx_key=["dim", "x0", "x1", "x2"],
      _input_name_idx_value=[3, 0, 1, 2]})");
  EXPECT_THAT(RemoveInputs(model, root(), Id("n"), {0}), Succeeds());
  EXPECT_EQ(Ports("n"), "x0 x1 dim");
  GrowInputs(model, root(), Id("n"), 4);
  EXPECT_EQ(Ports("n"), "x0 x1 dim __input3");
  EXPECT_THAT(ShrinkInputs(model, root(), Id("n"), 1), Succeeds());
  GrowInputs(model, root(), Id("n"), 2);
  EXPECT_EQ(Ports("n"), "x0 x1");
  EXPECT_EQ(ToText(NodeOf("n").inputs[1].type), "float32[]@ND");
}

TEST_F(Slots, OutputsTakeTheirConsumersAndListingsAlong) {
  GivenNodes(R"(
    n = ge.Op() {_output_name_key=["p", "q"], _output_name_value=[0, 1]} : int32[], bool[]
    a = ge.Use(n, n:1))");
  root().header().listed_outputs = {Out("n", 1), Out("n", 0)};
  EXPECT_THAT(RemoveOutputs(model, root(), Id("n"), {0}), Succeeds());
  EXPECT_EQ(Inputs("a"), "_ n");
  EXPECT_EQ(ToText(NodeOf("n").outputs[0].type), "bool[]");
  EXPECT_THAT(root().header().listed_outputs, ElementsAre(Out("n")));
  GrowOutputs(root(), Id("n"), 2);
  EXPECT_EQ(Ports("n", Side::kOutput), "q __output1");
  EXPECT_THAT(ShrinkOutputs(model, root(), Id("n"), 0), Succeeds());
  EXPECT_EQ(Inputs("a"), "_ _");
}

TEST_F(Slots, SubgraphsStayBound) {
  Given(R"(
    graph main { x = ge.Data() : ?  n = ge.If(x, x, x) <stored, implied> : ?, ? }
    graph stored {
      s0 = ge.Data() {index=0, _parent_node_index=1} : ?
      s1 = ge.Data() {index=1, _parent_node_index=2} : ?
      s = ge.NetOutput(s1, s0)
    }
    graph implied { i1 = ge.Data() {index=1} : ?  k = ge.Const() : ?  i = ge.NetOutput(k, i1) })");
  for (const uint32_t i : {0, 1}) {
    GraphOf("s").SetType(In("s", i),
                         WithAttribute(model.pool(), nullptr, kParentIndex, int64_t{1 - i}));
  }
  EXPECT_THAT(RemoveInputs(model, root(), Id("n"), {0}), FailsWith("depends on input 0"));
  EXPECT_THAT(RemoveInputs(model, root(), Id("n"), {1}), FailsWith("'s0'"));
  EXPECT_THAT(RemoveOutputs(model, root(), Id("n"), {0}), Succeeds());
  EXPECT_EQ(Inputs("s"), "s1");
  EXPECT_EQ(Inputs("i"), "i1");
  EXPECT_EQ(Text(NodeOf("s").inputs[0].type->attributes, kParentIndex), "0");
  EXPECT_THAT(RemoveInputs(model, root(), Id("n"), {1}), Succeeds());
  EXPECT_EQ(Labels(GraphOf("s"), GraphOf("s").nodes()), "s1 s");
  EXPECT_EQ(Text("s1", kParentIndex), "1");
  EXPECT_EQ(Text("s1", "index"), "0");
  EXPECT_EQ(Text("i1", "index"), "0");
}

TEST_F(Slots, ReturnNodesStayBound) {
  Given(R"(graph main { n = ge.PartitionedCall() <f> : ?, ?, ? }
           graph f { k = ge.Const() : ?
                     a = ge._RetVal(k) {retval_index=0, _parent_node_index=2}
                     b = ge._RetVal(k) {retval_index=1, _parent_node_index=0}
                     c = ge._RetVal(k) {retval_index=2, _parent_node_index=1} })");
  EXPECT_THAT(RemoveOutputs(model, root(), Id("n"), {0}), Succeeds());
  EXPECT_EQ(Labels(GraphOf("k"), GraphOf("k").nodes()), "k a c");
  EXPECT_EQ(Text("a", "_parent_node_index"), "1");
  EXPECT_EQ(Text("c", "_parent_node_index"), "0");
  EXPECT_EQ(Text("c", "retval_index"), "1");
}

TEST_F(Slots, ALoopKeepsItsVariables) {
  GivenNodes("n = ge.While(_) : ?");
  EXPECT_THAT(ShrinkInputs(model, root(), Id("n"), 0), FailsWith("depends on input 0"));
  EXPECT_THAT(ShrinkOutputs(model, root(), Id("n"), 0), FailsWith("tied"));
}

TEST_F(Slots, CapturesStayLast) {
  Given(R"(
    graph main { x = Input() : ?  y = Input() : ?  n = Custom(x, x, y) <body> : ? }
    graph body { c = Capture() {_parent_node_index=2} : ?  out = Output(c) })");
  root().SetCaptureCount(Id("n"), 2);
  GrowInputs(model, root(), Id("n"), 3);
  EXPECT_EQ(Inputs("n"), "x _ _ x y");
  EXPECT_EQ(Text("c", kParentIndex), "4");
  EXPECT_THAT(RemoveInputs(model, root(), Id("n"), {3}), Succeeds());
  EXPECT_EQ(Text("c", kParentIndex), "3");
  EXPECT_EQ(NodeOf("n").capture_count, 1);
}

TEST_F(Slots, SharedMemoryFollowsItsInput) {
  GivenNodes("n = ge.Op(_, _, _) : float32[]");
  Pool& pool = model.pool();
  const Type* type =
      WithAttribute(pool, NodeOf("n").outputs[0].type, "ref_port_index", IntSpan{0, 2});
  type = WithField(pool, *WithField(pool, *type, kReuseInputIndex, 2), kReuseInput, 1);
  root().SetType(Out("n"), type);
  EXPECT_THAT(RemoveInputs(model, root(), Id("n"), {0}), Succeeds());
  EXPECT_EQ(ReusedInputOf(*NodeOf("n").outputs[0].type), 1);
  EXPECT_EQ(Text(NodeOf("n").outputs[0].type->attributes, "ref_port_index"), "[1]");
  EXPECT_THAT(RemoveInputs(model, root(), Id("n"), {1}), Succeeds());
  EXPECT_EQ(ReusedInputOf(*NodeOf("n").outputs[0].type), std::nullopt);
}

TEST_F(Slots, ALoopsLinkGoesWithItsSlot) {
  GivenNodes(R"(
    x = ge.Data() : ?
    merge = ge.Merge(x, x, _) {_next_iteration_node="next"} : ?
    next = ge.NextIteration(merge) {_next_iteration_node="merge"} : ?)");
  EXPECT_THAT(RemoveInputs(model, root(), Id("merge"), {0}), Succeeds());
  EXPECT_EQ(Text("merge", "_next_iteration_node"), R"("next")");
  EXPECT_THAT(RemoveInputs(model, root(), Id("merge"), {1}), Succeeds());
  EXPECT_EQ(Text("merge", "_next_iteration_node"), "absent");
  EXPECT_EQ(Text("next", "_next_iteration_node"), "absent");
}

}  // namespace
}  // namespace graphport::test
