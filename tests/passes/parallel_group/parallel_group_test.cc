#include "graphport/passes/parallel_group/parallel_group.h"

#include <random>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "gmock/gmock.h"
#include "graphport/ir/order.h"
#include "graphport/passes/control_flow/attach_stream_label.h"
#include "graphport/passes/control_flow/merge_to_stream_merge.h"
#include "graphport/passes/control_flow/switch_to_stream_switch.h"
#include "graphport/tests/ir/reachability.h"
#include "graphport/tests/passes/stream_support.h"
#include "gtest/gtest.h"

namespace graphport::test {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

// `@` makes a node a member.
std::string WithMembers(std::string_view text) {
  return absl::StrReplaceAll(text, {{"@", R"({_parallel_group="g"})"}});
}

// With the lowered switches `on` and `off`, which test `gate`.
std::string WithSwitches(std::string_view body) {
  return WithMembers(absl::StrCat(R"(
      gate = ge.Cast(p) : ?
      on = ge.StreamSwitch(gate) {_switch_true_branch_flag=true}
      off = ge.StreamSwitch(gate) {_switch_true_branch_flag=false})",
                                  body));
}

TEST(ParallelGroup, ChainsEachGroupApart) {
  Lowered graph(WithMembers(R"(
      a = ge.Neg(x) @ : ?
      other = ge.Neg(p) {_parallel_group="h"} : ?
      b = ge.Neg(q) @ : ?
      c = ge.Neg(b) @ : ?)"),
                {ParallelGroup});
  EXPECT_EQ(graph.Inputs("other"), "p");
  EXPECT_EQ(graph.Inputs("b"), "q ^a");
  EXPECT_EQ(graph.Inputs("c"), "b");
  EXPECT_FALSE(ParallelGroup(graph.model()).value());
}

TEST(ParallelGroup, LinksAcrossAnInput) {
  const Lowered graph(WithMembers(R"(
      a = ge.Neg(x) @ : ?
      y = ge.Data() @ : ?
      z = ge.Data() : ?
      b = ge.Neg(z) @ : ?)"),
                      {ParallelGroup});
  EXPECT_EQ(graph.Inputs("y"), "");
  EXPECT_EQ(graph.Inputs("b"), "z ^a ^y");
}

TEST(ParallelGroup, WaitsForAWholeConditionalAndOrdersOnlyWithinASide) {
  const Lowered graph(WithSwitches(R"(
      before = ge.Neg(x) @ : ?
      f = ge.Neg(x) ^off @ : ?
      t1 = ge.Neg(x) ^on @ : ?
      t2 = ge.Neg(x) ^on @ : ?
      t = ge.Add(t1, t2) : ?
      merge = ge.StreamMerge(f, t) : ?
      after = ge.Neg(q) @ : ?)"),
                      {ParallelGroup});
  EXPECT_EQ(graph.Inputs("gate"), "p ^before");
  EXPECT_EQ(graph.Inputs("f"), "x ^off");
  EXPECT_EQ(graph.Inputs("t1"), "x ^on ^t2");
  EXPECT_EQ(graph.Inputs("after"), "q ^merge");
}

TEST(ParallelGroup, LinksTheNeighboursOfAReversedPair) {
  const Lowered graph(WithSwitches(R"(
      before = ge.Neg(x) @ : ?
      reader = ge.Neg(gate) @ : ?
      t = ge.Neg(q) ^on @ : ?
      merge = ge.StreamMerge(t) : ?
      z = ge.Data() : ?
      after = ge.Neg(z) @ : ?)"),
                      {ParallelGroup});
  EXPECT_EQ(graph.Inputs("gate"), "p ^before");
  EXPECT_EQ(graph.Inputs("reader"), "gate ^before ^merge");
  EXPECT_EQ(graph.Inputs("after"), "z ^reader");
}

TEST(ParallelGroup, PutsAMemberBetweenGateAndMergeBeforeTheBranch) {
  const Lowered graph(WithSwitches(R"(
      between = ge.Neg(gate) @ : ?
      t = ge.Neg(q) ^on @ : ?
      merge = ge.StreamMerge(t, between) : ?)"),
                      {ParallelGroup});
  EXPECT_EQ(graph.Inputs("t"), "q ^between ^on");
}

TEST(ParallelGroup, AnOwnerInheritsFromAnyDepthAndOnnxBoundariesNeverWait) {
  Model model = Parse(WithMembers(R"(
      graph main {
        x = Input() : bool[]
        a = Not(x) @ : bool[]
        w = Initializer() {value=bool[](1), _parallel_group="g"} : bool[]
        outer = If(w) <empty, middle> : bool[]
        out = Output(a, outer)
      }
      graph empty { e = RandomUniform() : ? }
      graph middle { inner = If() <deep> : ? }
      graph deep { b = RandomUniform() @ : ? })"));
  ASSERT_TRUE(ParallelGroup(model).value());
  const Graph& graph = model.root();
  EXPECT_EQ(graph.control_edge_count(), 1);
  EXPECT_TRUE(graph.HasControlEdge(Named(graph, "a"), Named(graph, "outer")));
}

TEST(ParallelGroup, NamesTheNodesAtFault) {
  const auto rejection = [](std::string_view body) {
    return RejectionOf(WithSwitches(body), {ParallelGroup});
  };
  EXPECT_THAT(rejection("\n a = ge.Neg(a) : ?"), HasSubstr("cycle: 'a' -> 'a'"));
  EXPECT_EQ(rejection("\n t = ge.Neg(x) ^on : ?\n a = ge.Neg(x) @ : ?"), "");
  EXPECT_THAT(rejection("\n t = ge.Neg(x) ^on @ : ?"),
              HasSubstr("'on' (StreamSwitch): its branch holds the group member 't', but ends in"));
  EXPECT_THAT(rejection(R"(
      t = ge.Neg(x) ^on {_stream_label="one"} : ?
      u = ge.Neg(t) {_parallel_group="g", _stream_label="two"} : ?
      merge = ge.StreamMerge(u) : ?)"),
              AllOf(HasSubstr("'u'"), HasSubstr("'one'"), HasSubstr("'two'")));
  EXPECT_THAT(rejection(R"(
      t = ge.Neg(x) ^on ^off @ : ?
      first = ge.StreamMerge(t) : ?
      last = ge.StreamMerge(first) ^on : ?)"),
              AllOf(HasSubstr("'t'"), HasSubstr("'first'"), HasSubstr("'last'")));
}

// Operators and conditionals on a few predicates. Nodes in a branch may lead nowhere, and may read
// values from outside it without a Switch.
class RandomGraph {
 public:
  struct Member {
    NodeId node;
    std::string group;
    NodeId predicate;
    uint32_t side;
  };

  explicit RandomGraph(uint32_t seed) : random_(seed) {
    for (int i = 0; i < 3; ++i) values_.push_back(Add("Data", {}));
    for (int i = 0; i < 20; ++i) {
      const bool is_plain = random_() % 3 != 0;
      values_.push_back(is_plain ? AddOperator({Pick(values_), Pick(values_)}) : AddConditional());
    }
  }

  Model model{Family::kGe};
  std::vector<Member> members;

 private:
  ValueId Pick(const std::vector<ValueId>& values) { return values[random_() % values.size()]; }

  ValueId Add(std::string_view type, const std::vector<ValueId>& inputs) {
    Graph& graph = model.root();
    const std::string name = absl::StrCat(type, graph.node_count());
    const NodeId id = graph.AddNode({kGeDialect, type, name, inputs.size(), 2});
    graph.SetType(ValueId{id, 0}, model.pool().TensorType(ElementType::kBool, Shape()));
    for (uint32_t i = 0; i < inputs.size(); ++i) graph.Connect(inputs[i], {id, i});
    return {id, 0};
  }

  ValueId AddOperator(const std::vector<ValueId>& inputs, NodeId predicate = kNoNode,
                      uint32_t side = 0) {
    const ValueId value = Add("And", inputs);
    if (random_() % 2 == 0) return value;
    members.push_back({value.node, absl::StrCat(random_() % 2), predicate, side});
    model.root().SetAttribute(value.node, kParallelGroupAttribute, members.back().group);
    return value;
  }

  ValueId AddConditional() {
    const bool is_shared = !predicates_.empty() && random_() % 4 == 0;
    if (!is_shared) predicates_.push_back(Add("Not", {Pick(values_)}));
    const ValueId predicate = is_shared ? Pick(predicates_) : predicates_.back();
    const NodeId sides = Add("Switch", {Pick(values_), predicate}).node;
    std::vector<ValueId> results;
    for (const uint32_t side : {0, 1}) {
      std::vector<ValueId> inside = {{sides, side}};
      for (uint32_t count = 1 + random_() % 3; count > 0; --count) {
        const std::vector<ValueId> inputs = {Pick(inside), Pick(random_() % 2 ? inside : values_)};
        inside.push_back(AddOperator(inputs, predicate.node, side));
      }
      results.push_back(inside.back());
    }
    return Add("Merge", results);
  }

  std::mt19937 random_;
  std::vector<ValueId> values_;
  std::vector<ValueId> predicates_;
};

TEST(ParallelGroup, OrdersAllButExclusiveMembersOfRandomGraphsWithoutACycle) {
  constexpr uint32_t kSeeds = 1000;
  for (uint32_t seed = 0; seed < kSeeds; ++seed) {
    SCOPED_TRACE(seed);
    RandomGraph random(seed);
    ASSERT_EQ(
        RunInOrder(random.model, {MergeToStreamMerge, SwitchToStreamSwitch, AttachStreamLabel}),
        absl::OkStatus());
    ASSERT_TRUE(TopologicalOrder(random.model.root()).cycle.empty());
    ASSERT_EQ(RunInOrder(random.model, {ParallelGroup}), absl::OkStatus());
    const Graph& graph = random.model.root();
    ASSERT_TRUE(TopologicalOrder(graph).cycle.empty());
    std::vector<std::vector<bool>> ancestors(graph.id_limit());
    for (const auto& a : random.members) ancestors[IndexOf(a.node)] = AncestorsOf(graph, a.node);
    for (const auto& a : random.members) {
      for (const auto& b : random.members) {
        const bool are_exclusive = a.predicate == b.predicate && a.side != b.side;
        // A node that waited for the other side would wait for ever.
        if (are_exclusive) {
          ASSERT_FALSE(graph.HasControlEdge(a.node, b.node));
        } else if (a.node < b.node && a.group == b.group) {
          ASSERT_TRUE(ancestors[IndexOf(a.node)][IndexOf(b.node)] ||
                      ancestors[IndexOf(b.node)][IndexOf(a.node)])
              << LabelOf(graph, a.node) << " and " << LabelOf(graph, b.node);
        }
      }
    }
  }
}

TEST(ParallelGroup, HandlesTenThousandChainedDiamonds) {
  std::string body = "\n d0 = ge.Neg(gate) : ?";
  for (int i = 1; i <= 10'000; ++i) {
    absl::StrAppend(&body, "\n l", i, " = ge.Neg(d", i - 1, ") : ?\n r", i, " = ge.Abs(d", i - 1,
                    ") : ?\n d", i, " = ge.Add(l", i, ", r", i, ") : ?");
  }
  absl::StrAppend(&body, R"(
      last = ge.Neg(d10000) @ : ?
      t = ge.Neg(q) ^on @ : ?
      merge = ge.StreamMerge(t) : ?)");
  EXPECT_EQ(Lowered(WithSwitches(body), {ParallelGroup}).Inputs("last"), "d10000 ^merge");
}

}  // namespace
}  // namespace graphport::test
