#include "graphport/ir/query/growing_dag.h"

#include <algorithm>
#include <random>
#include <vector>

#include "graphport/ir/model.h"
#include "graphport/tests/ir/reachability.h"
#include "gtest/gtest.h"

namespace graphport::test {
namespace {

TEST(OrderedList, KeepsItsOrderWhenAGapRunsOut) {
  constexpr uint32_t kCount = 500;
  std::vector<NodeId> nodes(kCount);
  for (uint32_t i = 0; i < kCount; ++i) nodes[i] = NodeId{i};
  OrderedList list(nodes, kCount);
  for (uint32_t round = 0; round < 3000; ++round) {
    const uint32_t place = round / 1000;
    if (place == 1) {
      list.MoveAfter(nodes.back(), nodes[place - 1]);
    } else {
      list.MoveBefore(nodes.back(), nodes[place]);
    }
    std::rotate(nodes.begin() + place, nodes.end() - 1, nodes.end());
    if (round % 50 != 0) continue;
    for (uint32_t i = 1; i < kCount; ++i) ASSERT_TRUE(list.IsBefore(nodes[i - 1], nodes[i]));
  }
}

TEST(GrowingDag, AgreesWithAPlainSearchWhileEdgesAreAdded) {
  constexpr uint32_t kCount = 40;
  for (uint32_t seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const auto any_node = [&] { return static_cast<NodeId>(random() % kCount); };
    Model model(Family::kGe);
    Graph& graph = model.root();
    for (uint32_t i = 0; i < kCount; ++i) {
      const NodeId id = graph.AddNode({kGeDialect, "Neg", "", 1, 1});
      if (i > 0 && random() % 3 != 0) graph.Connect({static_cast<NodeId>(random() % i)}, {id});
    }
    GrowingDag dag(graph, graph.nodes());
    for (int step = 0; step < 100; ++step) {
      const NodeId from = any_node();
      const NodeId to = any_node();
      ASSERT_EQ(dag.Reaches(from, to), HasPath(graph, from, to));
      const bool is_harmless = from != to && !HasPath(graph, to, from);
      ASSERT_EQ(dag.TryAddControlEdge(from, to), is_harmless);
      ASSERT_EQ(graph.HasControlEdge(from, to), is_harmless);

      std::vector<NodeId> targets;
      std::vector<NodeId> reached;
      for (int i = 0; i < 6; ++i) {
        const NodeId id = any_node();
        if (id == from || id == to) continue;
        targets.push_back(id);
        if (HasPath(graph, from, id) || HasPath(graph, to, id)) reached.push_back(id);
      }
      ASSERT_EQ(dag.ReachedAmong({from, to}, targets), reached);
    }
  }
}

}  // namespace
}  // namespace graphport::test
