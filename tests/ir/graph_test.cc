#include "graphport/ir/graph.h"

#include <gmock/gmock.h>

#include <random>

#include "graphport/ir/boundary.h"
#include "graphport/ir/names.h"
#include "graphport/ir/verifier.h"
#include "graphport/tests/ir/parse.h"

namespace graphport::test {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

struct GraphTest : testing::Test {
  Model model = Parse(R"(graph g {
    x = ge.Data() : ?
    y = ge.Data() : ?
    a = ge.Add(x, x) ^y : ?
    b = ge.Neg(x) ^y ^a : ?
    c = ge.Neg(y) : ?
  })");
  Graph& graph = model.root();
  NodeId x = Named(graph, "x");
  NodeId y = Named(graph, "y");
  NodeId a = Named(graph, "a");
  NodeId b = Named(graph, "b");
  NodeId c = Named(graph, "c");

  std::vector<SlotId> Uses(NodeId id) const { return graph.uses({id, 0}).ToVector(); }
};

TEST_F(GraphTest, ReconnectingMakesTheLastConsumer) {
  graph.Connect({x, 0}, {a, 0});
  EXPECT_THAT(Uses(x), ElementsAre(SlotId{a, 1}, SlotId{b, 0}, SlotId{a, 0}));
}

TEST_F(GraphTest, ReplacedUsesKeepTheirOrderAndListedOutputsFollow) {
  graph.header().listed_outputs = {{x, 0}};
  graph.ReplaceAllUses({x, 0}, {y, 0});
  EXPECT_THAT(Uses(x), IsEmpty());
  EXPECT_THAT(Uses(y), ElementsAre(SlotId{c, 0}, SlotId{a, 0}, SlotId{a, 1}, SlotId{b, 0}));
  EXPECT_THAT(ResultsOf(graph), ElementsAre(ValueId{y, 0}));
}

TEST_F(GraphTest, ErasingTakesAllEdgesAndRetiresTheId) {
  graph.EraseNode(a);
  EXPECT_EQ(Labels(graph, graph.nodes()), "x y b c");
  EXPECT_THAT(Uses(x), ElementsAre(SlotId{b, 0}));
  EXPECT_EQ(Labels(graph, graph.control_inputs(b)), "y");
  EXPECT_NE(graph.AddNode({}), a);
}

TEST_F(GraphTest, AControlEdgeExistsOnce) {
  EXPECT_FALSE(graph.AddControlEdge(y, a));
  EXPECT_TRUE(graph.RemoveControlEdge(y, a));
  EXPECT_FALSE(graph.RemoveControlEdge(y, a));
  EXPECT_EQ(graph.control_edge_count(), 2);
}

TEST_F(GraphTest, MovingAControlOutputLeavesTheTargetsOrder) {
  graph.AddControlEdge(y, c);
  graph.MoveControlOutputToEnd(y, b);
  EXPECT_EQ(Labels(graph, graph.control_outputs(y)), "a c b");
  EXPECT_EQ(Labels(graph, graph.control_inputs(b)), "y a");
}

TEST_F(GraphTest, AListedOutputThatItsNodeLacksIsAnEmptyResult) {
  graph.header().listed_outputs = {{a, 7}, {b, 0}};
  EXPECT_THAT(ResultsOf(graph), ElementsAre(ValueId{}, ValueId{b, 0}));
}

TEST_F(GraphTest, ACopyIsIndependentAndOutlivesItsOriginal) {
  const std::string before = ToText(model);
  Model copy = model;
  graph.EraseNode(x);
  graph.Rename(a, "changed");
  model = Model(Family::kOnnx);
  EXPECT_EQ(ToText(copy), before);
  copy.root().SetAttribute(a, "k", int64_t{1});
  EXPECT_EQ(copy.root().node(a).attributes.Get<int64_t>("k"), 1);
}

TEST(ModelTest, ErasingAnOwnerErasesEveryDepth) {
  Model model = Parse(R"(graph g { n = ge.If() <a> } graph a { n = ge.If() <b> }
                         graph b {} graph unowned {})");
  model.EraseNode(model.root(), Named(model.root(), "n"));
  EXPECT_EQ(ToText(model), "graph g {\n}\ngraph unowned {\n}\n");
}

TEST(BoundaryTest, GeInputsAndReturnNodesFollowTheirIndex) {
  const Model model = Parse(R"(graph g {
    c = ge.Data() : ?
    b = ge.Data() {index=1} : ?
    a = ge.RefData() {index=0} : ?
    second = ge._RetVal(a) {retval_index=1}
    first = ge._RetVal(b) {retval_index=0}
  })");
  const Graph& graph = model.root();
  EXPECT_EQ(Labels(graph, InputsOf(graph)), "a b c");
  EXPECT_THAT(ResultsOf(graph),
              ElementsAre(ValueId{Named(graph, "b")}, ValueId{Named(graph, "a")}));
}

TEST(NameSetTest, FreshNamesAvoidThoseTaken) {
  Arena arena;
  NameSet names(arena);
  EXPECT_TRUE(names.Claim("n_1"));
  EXPECT_EQ(names.Fresh("n"), "n");
  EXPECT_EQ(names.Fresh("n"), "n_2");
  EXPECT_FALSE(names.Claim("n_2"));
}

// Edits a graph at random, and keeps plain lists of its edges in the order of their making.
class RandomEditor {
 public:
  RandomEditor(Graph& graph, int seed) : graph_(graph), random_(seed) {}

  void Edit() {
    if (graph_.node_count() < 8) {
      graph_.AddNode({.dialect = kGeDialect, .type = "N", .input_count = 3, .output_count = 2});
      return;
    }
    const std::vector<NodeId> nodes = graph_.nodes();
    const ValueId value{nodes[Below(nodes.size())], Below(3)};
    const SlotId slot{nodes[Below(nodes.size())], Below(4)};
    const std::pair control(value.node, slot.node);
    switch (Below(16)) {
      case 0:
        graph_.EraseNode(value.node);
        break;
      case 1:
        graph_.ResizeInputs(slot.node, slot.index);
        break;
      case 2:
        graph_.ResizeOutputs(value.node, value.index);
        break;
      case 3:
      case 4:
        if (graph_.AddControlEdge(value.node, slot.node)) controls_.push_back(control);
        break;
      case 5:
        EXPECT_EQ(graph_.RemoveControlEdge(value.node, slot.node),
                  std::erase(controls_, control) == 1);
        break;
      default:
        if (!Exists(value) || !Exists(slot)) break;
        graph_.Connect(value, slot);
        std::erase_if(edges_, [&](const auto& edge) { return edge.second == slot; });
        edges_.emplace_back(value, slot);
    }
    std::erase_if(edges_,
                  [&](const auto& edge) { return !Exists(edge.first) || !Exists(edge.second); });
    std::erase_if(controls_, [&](const auto& edge) {
      return !graph_.contains(edge.first) || !graph_.contains(edge.second);
    });
  }

  void ExpectSameEdges(NodeId id) const {
    for (uint32_t i = 0; i < graph_.node(id).outputs.size(); ++i) {
      EXPECT_EQ(graph_.uses({id, i}).ToVector(), Targets(edges_, ValueId{id, i}));
    }
    EXPECT_EQ(graph_.control_outputs(id).ToVector(), Targets(controls_, id));
  }

 private:
  template <typename From, typename To>
  static std::vector<To> Targets(const std::vector<std::pair<From, To>>& edges, From source) {
    std::vector<To> targets;
    for (const auto& [from, to] : edges) {
      if (from == source) targets.push_back(to);
    }
    return targets;
  }

  uint32_t Below(size_t limit) { return random_() % limit; }
  bool Exists(ValueId value) const {
    return graph_.contains(value.node) && value.index < graph_.node(value.node).outputs.size();
  }
  bool Exists(SlotId slot) const {
    return graph_.contains(slot.node) && slot.index < graph_.node(slot.node).inputs.size();
  }

  Graph& graph_;
  std::mt19937 random_;
  std::vector<std::pair<ValueId, SlotId>> edges_;
  std::vector<std::pair<NodeId, NodeId>> controls_;
};

TEST(RandomEditsTest, KeepConsumerOrderAndSatisfyTheVerifier) {
  for (int seed = 0; seed < 10; ++seed) {
    SCOPED_TRACE(seed);
    Model model(Family::kGe);
    RandomEditor editor(model.root(), seed);
    for (int step = 0; step < 500 && !HasFailure(); ++step) {
      editor.Edit();
      EXPECT_EQ(ToStatus(Verify(model)), absl::OkStatus());
      for (const NodeId id : model.root().nodes()) editor.ExpectSameEdges(id);
    }
  }
}

}  // namespace
}  // namespace graphport::test
