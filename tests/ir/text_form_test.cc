#include "graphport/ir/text_form.h"

#include <gmock/gmock.h>

#include "graphport/tests/ir/parse.h"

namespace graphport::test {
namespace {

constexpr std::string_view kEverything = R"(graph main {
  x = ge.Data() {index=0} : float32[1,N,?]@NCHW
  "a b\n" = ge.Const() {value=float16[2](0.5, -inf)} : float16[2]
  "_" = ge.Const() {value=int64[9](absent)} : ?
  y = ge.If(x, "_", _) ^"a b\n" <then, elsewhere> : float32[*], bool[]
  n = ge.N(y:1) {b=true, f=1.0, rows=[[1], []], s="\200", t=int8, words=["a", ""]}
}
graph then {
  r = com.example.Op() {alpha=@beta, body=<0>} : ?
}
)";

TEST(TextFormTest, PrintsWhatItParsed) { EXPECT_EQ(ToText(Parse(kEverything)), kEverything); }

TEST(TextFormTest, RepeatedNamesGetDistinctLabels) {
  Model model = Parse("graph g { a = N() : ?  b = N(a) : ? }  # A comment.");
  model.root().Rename(Named(model.root(), "b"), "a");
  EXPECT_EQ(ToText(model), "graph g {\n  a = N() : ?\n  a_1 = N(a) : ?\n}\n");
}

TEST(TextFormTest, ErrorsGiveTheLineAndTheCause) {
  const auto error = [](std::string_view text) {
    return std::string(ParseTextForm(text).status().message());
  };
  EXPECT_EQ(error("graph g {\n a N() }"), "line 2: expected '='");
  EXPECT_EQ(error("graph g { a = N(b) }"), "line 1: this graph has no node 'b'");
  EXPECT_EQ(error("graph g { a = N() a = N() }"), "line 1: 'a' is defined twice");
}

TEST(TextFormTest, AnUnfinishedGraphIsRefusedWhereverItEnds) {
  for (size_t size = 0; size < kEverything.find("}\ngraph"); ++size) {
    EXPECT_FALSE(ParseTextForm(kEverything.substr(0, size)).ok()) << size;
  }
}

}  // namespace
}  // namespace graphport::test
