#include "graphport/ir/verifier.h"

#include <gmock/gmock.h>

#include "graphport/tests/ir/parse.h"

namespace graphport::test {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

std::vector<std::string> Problems(std::string_view text) {
  std::vector<std::string> lines;
  for (const Finding& finding : Verify(Parse(text))) lines.push_back(ToText(finding));
  return lines;
}

TEST(VerifierTest, CollectsEverything) {
  EXPECT_THAT(
      Problems(R"(graph g {
        w = Initializer() {value=int32[3](1, 2)} : ?
        a = Neg(a) : ?
        first = If() <body> : ?
        second = If() <body> : ?
        out = Output(_)
      }
      graph body { c = Capture() {_parent_node_index=0} : ? })"),
      ElementsAre(
          "graph 'g', node 'w' (Initializer): 'value': a tensor of type int32[3] needs 12 "
          "bytes, but its payload has 8",
          "graph 'g', node 'first' (If): its subgraph 'body' has another owner too",
          "graph 'g', node 'out' (Output): nothing gives input 0",
          "graph 'g', node 'a' (Neg): the graph has a cycle: 'a' -> 'a'",
          "graph 'body', node 'c' (Capture): it is not bound to one of its owner's captures"));
}

TEST(VerifierTest, GeMayHaveCyclesEmptyResultsAndAbsentWeights) {
  EXPECT_THAT(Problems(R"(graph g {
    w = ge.Const() {value=int32[3](absent)} : ?
    a = ge.Neg(a) : ?
    out = ge.NetOutput(_)
  })"),
              IsEmpty());
}

TEST(VerifierTest, FindsAGraphThatContainsItself) {
  EXPECT_THAT(Problems("graph g {} graph a { n = ge.If() <a> }"),
              ElementsAre("graph 'a': the graph contains itself"));
}

TEST(FindingTest, ALongNameIsCutBetweenCharacters) {
  const std::string start(299, 'a');
  EXPECT_EQ(Quote(start + "模型"), "'" + start + "...'");
}

}  // namespace
}  // namespace graphport::test
