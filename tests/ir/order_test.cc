#include "graphport/ir/order.h"

#include <gmock/gmock.h>

#include <algorithm>

#include "graphport/tests/ir/parse.h"

namespace graphport::test {
namespace {

std::string Sorted(std::string_view text) {
  Model model = Parse(text);
  const absl::Status status = Sort(model.root());
  return status.ok() ? Labels(model.root(), model.root().nodes()) : std::string(status.message());
}

TEST(SortTest, ASortedGraphKeepsItsOrder) {
  EXPECT_EQ(Sorted("graph g { b = N() : ?  a = N() : ?  d = N(a) : ?  c = N(b) : ? }"), "b a d c");
}

TEST(SortTest, ProducersMoveAheadOfDataAndControlEdges) {
  EXPECT_EQ(Sorted("graph g { a = N(c, _) ^d : ?  b = N() : ?  c = N() : ?  d = N() : ? }"),
            "c d a b");
}

TEST(SortTest, NextIterationClosesALoopLegally) {
  EXPECT_EQ(Sorted("graph g { n = ge.NextIteration(m) : ?  m = ge.Merge(n) : ? }"), "m n");
}

TEST(SortTest, ACycleIsReportedWithItsPath) {
  EXPECT_THAT(Sorted("graph g { z = N(a) : ?  a = N(c) : ?  b = N(a) : ?  c = N() ^b : ? }"),
              testing::EndsWith("cycle: 'a' -> 'b' -> 'c' -> 'a'"));
}

// Each node reads the next `width` nodes, so the graph is listed in reverse.
void ExpectReversed(uint32_t count, uint32_t width) {
  Model model(Family::kOnnx);
  Graph& graph = model.root();
  for (uint32_t i = 0; i < count; ++i) graph.AddNode({.input_count = width, .output_count = 1});
  for (uint32_t i = 0; i < count; ++i) {
    for (uint32_t slot = 0; slot < width && i + slot + 1 < count; ++slot) {
      graph.Connect({NodeId{i + slot + 1}, 0}, {NodeId{i}, slot});
    }
  }
  std::vector<NodeId> expected = graph.nodes();
  std::ranges::reverse(expected);
  ASSERT_EQ(Sort(graph), absl::OkStatus());
  EXPECT_TRUE(graph.nodes() == expected);
}

TEST(SortTest, ALongPathNeedsNoRecursion) { ExpectReversed(100'000, 1); }

TEST(SortTest, ReversedDiamondsTakeLinearTime) { ExpectReversed(1000, 2); }

}  // namespace
}  // namespace graphport::test
