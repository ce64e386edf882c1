#include <string>

#include "absl/strings/str_replace.h"
#include "gmock/gmock.h"
#include "graphport/passes/control_flow/attach_stream_label.h"
#include "graphport/passes/control_flow/merge_to_stream_merge.h"
#include "graphport/passes/control_flow/next_iteration.h"
#include "graphport/passes/control_flow/switch_to_stream_switch.h"
#include "graphport/tests/passes/stream_support.h"
#include "gtest/gtest.h"

namespace graphport::test {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

constexpr std::string_view kGroup = "_control_flow_group";
constexpr std::string_view kLabel = "_stream_label";

const std::vector<PassFunction> kAllPasses = {NextIteration, MergeToStreamMerge,
                                              SwitchToStreamSwitch, AttachStreamLabel};

// `$` stands for a prefix.
constexpr std::string_view kLoop = R"(
    $enter = ge.Enter(x) {frame_name="$frame"} : float32[]
    $merge = ge.Merge($enter, $next) : float32[], int32[]
    $less = ge.Less($merge, $merge) : bool[]
    $cond = ge.LoopCond($less) : bool[]
    $switch = ge.Switch($merge, $cond) : float32[], float32[]
    $exit = ge.Exit($switch) : float32[]
    $step = ge.Neg($switch:1) : float32[]
    $next = ge.NextIteration($step) : float32[])";

std::string Loop(std::string_view prefix = "") {
  return absl::StrReplaceAll(kLoop, {{"$", prefix}});
}
std::string LoopWith(std::string_view from, std::string_view to) {
  return absl::StrReplaceAll(Loop(), {{from, to}});
}

TEST(NextIteration, CutsTheBackEdge) {
  const Lowered graph(Loop(), {NextIteration});
  EXPECT_EQ(graph.Inputs("merge"), "enter _ ^cond_Enter_StreamActive");
  EXPECT_EQ(graph.Inputs("cond_Enter_StreamActive"), "^enter");
  EXPECT_EQ(graph.Inputs("cond_Next_StreamActive"), "^next");
  EXPECT_EQ(graph.Value("merge", "_next_iteration_node"), "next");
  EXPECT_EQ(graph.Value("next", "_next_iteration_node"), "merge");
  EXPECT_EQ(graph.Value("switch", "_stream_switch_type"), "1");
  EXPECT_NE(graph.Value("exit", kGroup), "");
  EXPECT_EQ(graph.Value("step", kGroup), "");
}

TEST(NextIteration, TellsUnnumberedLoopsApart) {
  const Lowered graph(Loop("a") + Loop("b"), {NextIteration});
  EXPECT_NE(graph.Value("amerge", kGroup), graph.Value("bmerge", kGroup));
}

TEST(NextIteration, LeavesAnExitBehindAFork) {
  const Lowered graph(LoopWith("exit = ge.Exit(switch)",
                               "fork = ge.Cast(switch) : ?\n other = ge.NoOp() ^fork\n"
                               "exit = ge.Exit(fork)"),
                      {NextIteration});
  EXPECT_EQ(graph.Value("exit", kGroup), "");
}

TEST(NextIteration, NamesTheFrameAndNodeAtFault) {
  const auto rejection = [](const std::string& body) { return RejectionOf(body, {NextIteration}); };
  EXPECT_THAT(rejection(LoopWith("\"frame\"", "\"\"")), HasSubstr("'enter' (Enter): it has no"));
  EXPECT_THAT(rejection(LoopWith("NextIteration", "Identity")),
              HasSubstr("'merge' (Merge): in frame 'frame', no NextIteration"));
  EXPECT_THAT(rejection(LoopWith("LoopCond", "Identity")), HasSubstr("Switch 'switch'"));
  EXPECT_THAT(rejection(LoopWith("ge.Switch", "ge.Split")), HasSubstr("no Merge feeds a Switch"));
  EXPECT_THAT(rejection(Loop() + absl::StrReplaceAll(Loop("b"), {{"bframe", "frame"}})),
              AllOf(HasSubstr("'bcond'"), HasSubstr("LoopCond 'cond'")));
}

TEST(MergeToStreamMerge, GivesEachInputAnActivatorOfItsOwn) {
  const Lowered graph(R"(
      x_StreamActive = ge.NoOp()
      a = ge.Merge(x, _) {_control_flow_group=3} : ?, ?
      b = ge.RefMerge(x) : ?, ?)",
                      {MergeToStreamMerge});
  EXPECT_EQ(graph.node("b").type, "StreamMerge");
  EXPECT_EQ(graph.Inputs("a"), "x _ ^x_StreamActive_1");
  EXPECT_EQ(graph.Inputs("b"), "x ^x_StreamActive_2");
  EXPECT_EQ(graph.Value("x_StreamActive_1", kGroup), "3");
  EXPECT_EQ(graph.Value("x_StreamActive_2", kGroup), "-1");
  EXPECT_EQ(graph.Value("x_StreamActive_2", "_active_label_list"), "b");
  EXPECT_EQ(graph.Value("x_StreamActive_2", "_switch_branch_node_label"), "x_StreamActive_2");
}

TEST(MergeToStreamMerge, OnlyLabelsAMergeOfBatches) {
  const Lowered graph(R"(m = ge.Merge(x) {"mbatch-inserted-node"=true} : ?)", {MergeToStreamMerge});
  EXPECT_EQ(graph.node("m").type, "Merge");
  EXPECT_EQ(graph.Value("m", kLabel), "m");
  EXPECT_EQ(graph.Inputs("m"), "x ^x_StreamActive");
}

TEST(SwitchToStreamSwitch, SharesOneGateAndLeavesOutUnusedSides) {
  const Lowered graph(R"(
      y = ge.Neg(x) : ?
      first = ge.NoOp()
      copy = ge.MemcpyAsync(p) : bool[]
      s = ge.Switch(x, p) ^first : ?, ?
      r = ge.Switch(y, copy) : ?, ?
      a = ge.Add(s:1, r:1) : ?
      after = ge.NoOp() ^s)",
                      {SwitchToStreamSwitch});
  EXPECT_EQ(graph.Inputs("p_Cast"), "p ^first ^x ^y");
  EXPECT_EQ(graph.Inputs("a"), "x y ^p/StreamSwitch_t");
  EXPECT_EQ(graph.Inputs("after"), "^p_StreamActive");
  EXPECT_EQ(graph.Inputs("p/StreamSwitch_t"), "p_Cast p/StreamSwitch_t_Constant_t ^p_StreamActive");
  for (const char* gone : {"s", "r", "copy", "p/StreamSwitch_f"}) EXPECT_FALSE(graph.Has(gone));
}

TEST(SwitchToStreamSwitch, NestsWhateverTheNodeOrder) {
  const Lowered graph(R"(
      inner = ge.Switch(outer:1, switched:1) : ?, ?
      outer = ge.Switch(x, p) : ?, ?
      switched = ge.Switch(q, p) : bool[], bool[]
      a = ge.Neg(inner) : ?)",
                      {SwitchToStreamSwitch});
  EXPECT_EQ(graph.Inputs("q_Cast"), "q ^p/StreamSwitch_t ^x");
  EXPECT_EQ(graph.Inputs("a"), "x ^q/StreamSwitch_f");
}

TEST(SwitchToStreamSwitch, PassesALateControlInputToEverySuccessor) {
  const Lowered graph(R"(
      y = ge.Neg(x) : ?
      s = ge.Switch(x, p) : ?, ?
      late = ge.Neg(s) : ?
      r = ge.Switch(y, p) ^late : ?, ?
      f = ge.Neg(r) : ?
      again = ge.Switch(r:1, p) : ?, ?
      t = ge.Neg(again:1) : ?
      after = ge.NoOp() ^r)",
                      {SwitchToStreamSwitch});
  EXPECT_EQ(graph.Inputs("f"), "y ^late ^p/StreamSwitch_f");
  EXPECT_EQ(graph.Inputs("t"), "y ^late ^p/StreamSwitch_t");
  EXPECT_EQ(graph.Inputs("after"), "^late ^p_StreamActive");
}

TEST(SwitchToStreamSwitch, AnUnusedSwitchPassesOnEveryOrdering) {
  const Lowered graph(R"(
      a = ge.NoOp()
      b = ge.NoOp()
      s = ge.Switch(x, p) ^a ^b : ?, ?
      c = ge.NoOp() ^s
      d = ge.NoOp() ^s)",
                      {SwitchToStreamSwitch});
  EXPECT_EQ(graph.Inputs("c"), "^a ^b");
  EXPECT_EQ(graph.Inputs("d"), "^a ^b");
  EXPECT_FALSE(graph.Has("p_Cast"));
}

TEST(SwitchToStreamSwitch, PredicatesInOppositeOrdersMakeNoCycle) {
  const Lowered graph(R"(
      s1 = ge.Switch(x, p) : ?, ?
      a = ge.Neg(s1) : ?
      s2 = ge.Switch(a, q) : ?, ?
      b = ge.Neg(s2) : ?
      s3 = ge.Switch(x, q) : ?, ?
      c = ge.Neg(s3) : ?
      s4 = ge.Switch(c, p) : ?, ?
      d = ge.Neg(s4) : ?)",
                      {SwitchToStreamSwitch});
  EXPECT_EQ(graph.Inputs("q_Cast"), "q ^a ^x");
  EXPECT_EQ(graph.Inputs("p_Cast"), "p ^x");
}

TEST(SwitchToStreamSwitch, UnitesTheGroupsOfAFamily) {
  const Lowered graph(R"(
      s = ge.Switch(x, p) {_control_flow_group=1} : ?, ?
      r = ge.Switch(x, p) {_control_flow_group=2} : ?, ?
      a = ge.Add(s, r) {_control_flow_group=2} : ?
      b = ge.Neg(a) {_control_flow_group=3} : ?)",
                      {SwitchToStreamSwitch});
  EXPECT_EQ(graph.Value("p/StreamSwitch_f", kGroup), "1");
  EXPECT_EQ(graph.Value("a", kGroup), "1");
  EXPECT_EQ(graph.Value("b", kGroup), "3");
}

TEST(SwitchToStreamSwitch, SplitsFamiliesByFusedGroupOnRequest) {
  const std::string body = R"(
      s = ge.Switch(x, p) {_hccl_fused_group="g_1"} : ?, ?
      r = ge.Switch(x, p) {_hccl_fused_group="g_2"} : ?, ?
      a = ge.Add(s, r) : ?)";
  const auto by_fused_group = [](Model& model) {
    return SwitchToStreamSwitchBy(streams::FamilyKey::kPredicateAndFusedGroup, model);
  };
  EXPECT_EQ(Lowered(body, {SwitchToStreamSwitch}).Inputs("a"), "x x ^p/StreamSwitch_f");
  EXPECT_EQ(Lowered(body, {by_fused_group}).Value("p/StreamSwitch_f_1", "_hccl_fused_group"),
            "g_2");
}

TEST(SwitchToStreamSwitch, NamesTheNodesAtFault) {
  const auto rejection = [](const char* body) { return RejectionOf(body, {SwitchToStreamSwitch}); };
  EXPECT_THAT(rejection("s = ge.Switch(x, _) : ?, ?"), HasSubstr("'s' (Switch): it needs exactly"));
  EXPECT_THAT(rejection("s = ge.Switch(x, x) : ?, ?"), HasSubstr("predicate 'x' is float32[]"));
  EXPECT_THAT(rejection("s = ge.Switch(s, p) : ?, ?"), HasSubstr("cycle: 's' -> 's'"));
  EXPECT_THAT(rejection(R"(
      s = ge.Switch(x, p) : ?, ?
      r = ge.Switch(s, q) : ?, ?
      t = ge.Switch(r, p) : ?, ?
      a = ge.Neg(t) : ?)"),
              AllOf(HasSubstr("cycle"), HasSubstr("'p_Cast'"), HasSubstr("'q_Cast'")));
}

TEST(SwitchToStreamSwitch, RejectsASwitchThatIsAListedOutput) {
  Model model = ParseBody("s = ge.Switch(x, p) : ?, ?");
  model.root().header().listed_outputs = {{Named(model.root(), "s"), 1}};
  EXPECT_THAT(SwitchToStreamSwitch(model).status().message(), HasSubstr("lists it as an output"));
}

TEST(AttachStreamLabel, LabelsALoop) {
  Lowered graph(Loop(), kAllPasses);
  EXPECT_EQ(graph.Value("enter", kLabel), "");
  EXPECT_EQ(graph.Value("merge", kLabel), "cond");
  EXPECT_EQ(graph.Value("cond_StreamActive", kLabel), "cond");
  EXPECT_EQ(graph.Value("cond/StreamSwitch_t", kLabel), "cond_Cast");
  EXPECT_EQ(graph.Value("cond_Next_StreamActive", kLabel), "cond_Cast_t");
  EXPECT_EQ(graph.Value("exit", kLabel), "cond_Cast_f");
  EXPECT_FALSE(AttachStreamLabel(graph.model()).value());
}

TEST(AttachStreamLabel, AnOuterBranchStopsAtInnerOnes) {
  const Lowered graph(R"(
      inner = ge.Switch(y, q) : ?, ?
      outer = ge.Switch(x, p) : ?, ?
      y = ge.Neg(outer:1) : ?
      f = ge.Neg(inner) : ?
      t = ge.Neg(inner:1) : ?
      merge = ge.Merge(f, t) : ?, ?
      after = ge.Neg(merge) {_stream_label="old"} : ?
      cache = ge.Cmo(after)
      out = ge.NetOutput(after))",
                      kAllPasses);
  EXPECT_EQ(graph.Value("y", kLabel), "p_Cast_t");
  EXPECT_EQ(graph.Value("f", kLabel), "q_Cast_f");
  EXPECT_EQ(graph.Value("t", kLabel), "q_Cast_t");
  EXPECT_EQ(graph.Value("after", kLabel), "merge");
  EXPECT_EQ(graph.Value("cache", kLabel), "main_Cmo");
  EXPECT_EQ(graph.Value("out", kLabel), "");
}

TEST(AttachStreamLabel, NamesTheNodeAtFault) {
  EXPECT_THAT(
      RejectionOf("s = ge.StreamSwitch() {_switch_true_branch_flag=true}", {AttachStreamLabel}),
      HasSubstr("'s' (StreamSwitch): it has no data input"));
  EXPECT_THAT(RejectionOf("e = ge.Enter(x) : ?\n a = ge.StreamActive() ^e", {AttachStreamLabel}),
              HasSubstr("'a' (StreamActive): it follows the Enter 'e'"));
}

TEST(QualifyStreamLabels, PrefixesWhatASubgraphDoesNotActivate) {
  Model model = Parse(R"(
      graph main { call = ge.PartitionedCall() <body> {_stream_label="root"} }
      graph body {
        a = ge.StreamActive() {_active_label_list=["on"], _stream_label="off"}
        b = ge.NoOp() {_stream_label="on"}
      })");
  ASSERT_TRUE(QualifyStreamLabels(model).value());
  EXPECT_THAT(ToText(model), AllOf(HasSubstr("label=\"root\""), HasSubstr("label=\"body/off\""),
                                   HasSubstr("label=\"on\"")));
}

TEST(StreamPasses, ChangeNothingWithoutControlFlow) {
  Model model = ParseBody("a = ge.Neg(x) : ?");
  for (const PassFunction pass : kAllPasses) EXPECT_FALSE(pass(model).value());
}

TEST(StreamPasses, ReachSubgraphs) {
  Model model = Parse("graph main { call = ge.PartitionedCall() <body> }\n" +
                      std::string("graph body {\n x = ge.Data() : float32[]") + Loop() + "\n}");
  ASSERT_TRUE(RunInOrder(model, kAllPasses).ok());
  EXPECT_THAT(ToText(model), HasSubstr("_stream_label=\"cond_Cast_t\""));
}

}  // namespace
}  // namespace graphport::test
