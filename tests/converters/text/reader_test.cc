#include "graphport/converters/text/reader.h"

#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "gmock/gmock.h"
#include "graphport/converters/text/read_ahead.h"
#include "graphport/converters/wire/schema.h"
#include "graphport/tests/converters/wire/oracle.h"
#include "gtest/gtest.h"

namespace graphport::text {
namespace {

using testing::HasSubstr;
using wire::Repeat;
using wire::Root;

std::string ErrorOf(std::string_view text, Root root = Root::kGeModel) {
  return std::string(ReadText(text, root).status().message());
}

void ExpectSameMessageAsTextFormat(const std::string& text, Root root) {
  const absl::StatusOr<std::string> bytes = wire::TextToBinary(text, root);
  ASSERT_EQ(bytes.status(), absl::OkStatus());
  const auto actual = wire::NewMessage(root);
  ASSERT_TRUE(actual->ParseFromString(*bytes));
  EXPECT_TRUE(wire::Serialize(*actual) == wire::Serialize(*wire::ParseWithTextFormat(text, root)));
}

// Seven lines each, as they are printed in a model.
std::string Ops(int count) {
  std::string text;
  for (int i = 0; i < count; ++i) {
    absl::StrAppend(&text, "  op {\n    name: \"", std::string(i % 300, 'n'), i, "\"\n",
                    "    input_desc {\n      size: ", i % 7,
                    "\n      layout: \"NCHW\"\n    }\n  }\n");
  }
  return text;
}
constexpr int kManyOps = 10000;

size_t BytesReadAhead(std::string_view text, Root root) {
  size_t size = 0;
  for (const ParsedChunk& chunk : ReadAhead(text, root)) {
    for (const ParsedRun& run : chunk.runs) size += run.text_end - run.text_begin;
  }
  return size;
}

TEST(DetectRootTest, DecidesByTheFirstTellingField) {
  for (const char* const text :
       {"ir_version: 8", "graph { node {} }", "graph < name: 'g', input {} >",
        "graph: { input: [] output: [{}] }", "graph { name: 'g' } opset_import {}"}) {
    EXPECT_EQ(DetectRoot(text), Root::kOnnxModel) << text;
  }
  for (const char* const text :
       {"graph { op {} }", "\xEF\xBB\xBF# dump\r\ngraph {\r\n  name: 'g'\r\n  output: 'a:0'",
        "graph: [{}]", "name: 'm' attr { key: 'op' } version: 1", "graph { name: 'g' }"}) {
    EXPECT_EQ(DetectRoot(text), Root::kGeModel) << text;
  }
  for (const char* const text : {"op {", "name: 'g'; attr [] input: 'x'"}) {
    EXPECT_EQ(DetectRoot(text), Root::kGeGraph) << text;
  }
}

TEST(DetectRootTest, RefusesOtherFiles) {
  for (const char* const text :
       {"", "# nothing", "node { op: 'Add' }", "graph(\"g\"):", "{\"graph\": []}", "\x08\x07",
        "name of a thing", "name: 'net' layer { type: 'ReLU' }"}) {
    EXPECT_EQ(DetectRoot(text), std::nullopt) << text;
  }
}

TEST(ReadTextTest, ErrorsGiveThePlaceAndTheField) {
  EXPECT_EQ(ErrorOf("graph {\n  op {\n    id: 1.5\n"),
            R"(3:9: in field "id": expected an integer, found "1.5")");
  EXPECT_EQ(ErrorOf("graph {\r\n  op { colour: 1 }"),
            R"(2:8: in field "op": ge.proto.OpDef has no field "colour")");
  EXPECT_EQ(ErrorOf("graph {\n  op {\n"),
            R"(3:1: in field "op": expected "}", found the end of the file)");
  EXPECT_EQ(ErrorOf("name: 'a' name: 'b'"), R"(1:11: in field "name": it is given twice)");
  EXPECT_EQ(ErrorOf("attr { value { i: 1 f: 2 } }"),
            R"(1:21: in field "f": it cannot be set along with "i")");
  EXPECT_EQ(ErrorOf("version: 4294967296"),
            R"(1:10: in field "version": "4294967296" is out of range)");
  EXPECT_EQ(ErrorOf("name: 'a\\qb'"),
            R"(1:9: in field "name": the string holds an invalid escape)");
  EXPECT_EQ(ErrorOf("name: 'a\n'"), R"(1:9: in field "name": the string has no closing quote)");
  EXPECT_EQ(ErrorOf("graph {} graph {}", Root::kOnnxModel),
            R"(1:10: in field "graph": it is given twice)");
}

TEST(ReadTextTest, SkipsAByteOrderMark) { EXPECT_EQ(ErrorOf("\xEF\xBB\xBFname: 'm'"), ""); }

TEST(ReadTextTest, KeepsTheOrderAndDuplicatesOfAMap) {
  const auto entry = [](std::string_view key) {
    return wire::BytesField(11, wire::BytesField(1, key) + wire::BytesField(2, ""));
  };
  EXPECT_EQ(wire::TextToBinary("attr {key: 'b'} attr {} attr {key: 'b'}", Root::kGeModel).value(),
            entry("b") + entry("") + entry("b"));
}

TEST(ReadTextTest, LimitsNesting) {
  const auto nested = [](int messages) {  // Counting the model.
    const std::vector<std::string> cycle = {"graph {", "node {", "attribute {"};
    std::string text = cycle[0];
    for (int i = 1; i < messages - 1; ++i) text += i % 3 == 0 ? "g {" : cycle[i % 3];
    return text + Repeat("}", messages - 1);
  };
  const absl::StatusOr<std::string> deepest =
      wire::TextToBinary(nested(wire::kMaxNesting), Root::kOnnxModel);
  ASSERT_EQ(deepest.status(), absl::OkStatus());
  EXPECT_EQ(wire::BinaryToText(*deepest, Root::kOnnxModel).status(), absl::OkStatus());
  EXPECT_THAT(ErrorOf(nested(wire::kMaxNesting + 1), Root::kOnnxModel), HasSubstr("400 deep"));
  EXPECT_THAT(ErrorOf("graph { domain: " + Repeat("[", 100000), Root::kOnnxModel),
              HasSubstr("400 deep"));
}

TEST(ReadTextTest, ReadsALargeStringInsideManyUnorderedMessages) {
  ExpectSameMessageAsTextFormat(absl::StrCat("graph {", Repeat("node { attribute { g {", 25),
                                             "name: '", std::string(size_t{3} << 20, 'w'), "'",
                                             Repeat("} name: 'a' } name: 'n' }", 25), "}"),
                                Root::kOnnxModel);
}

TEST(ReadAheadTest, CoversOneLargeGraphWithEitherLineEnd) {
  const std::string text = "graph {\n  name: 'g'\n" + Ops(kManyOps) + "}\nversion: 1\n";
  for (const std::string& each : {text, absl::StrReplaceAll(text, {{"\n", "\r\n"}})}) {
    EXPECT_GT(BytesReadAhead(each, Root::kGeModel), each.size() * 0.99);
    ExpectSameMessageAsTextFormat(each, Root::kGeModel);
  }
}

TEST(ReadAheadTest, CoversManySmallGraphs) {
  const std::string text = Repeat("graph {\n  name: 'g'\n  input: 'x'\n" + Ops(5) + "}\n", 3000);
  EXPECT_GT(BytesReadAhead(text, Root::kGeModel), text.size() * 0.9);
  ExpectSameMessageAsTextFormat(text, Root::kGeModel);
}

TEST(ReadAheadTest, CoversABareGraph) {
  const std::string text = absl::StrReplaceAll("\n" + Ops(kManyOps), {{"\n  ", "\n"}});
  EXPECT_GT(BytesReadAhead(text, Root::kGeGraph), text.size() * 0.99);
  ExpectSameMessageAsTextFormat(text, Root::kGeGraph);
}

TEST(ReadAheadTest, IsNotMisledByIndentation) {
  const std::string ops = Ops(kManyOps / 2);
  ExpectSameMessageAsTextFormat(
      absl::StrCat("graph {\n  op { attr { value { g {\n", ops, "  } } } }\n", ops,
                   "  input: 'a'\n  'b'\n  ;\n  op {\n  input: 'c'\n  }\n  name: 'g'\n}"),
      Root::kGeModel);
}

TEST(ReadAheadTest, RecallsOnlyWhatTheSameTextMeantInTheSamePlace) {
  const std::string ops =
      // The same text for two types, in which "attr" has different numbers.
      "  op {\n    input_desc {\n      attr { key: 'k' value {} }\n    }\n  }\n"
      "  attr_groups {\n    other_group_def {\n      attr { key: 'k' value {} }\n    }\n  }\n"
      // The brace in the expected column closes something else.
      "  op {\n    input_desc { shape { dim: 1\n    } size: 2 }\n  }\n"
      "  op {\n    input_desc { shape { dim: 1\n    } size: 3 }\n  }\n"
      "  op {\n    input_desc { size: 4 } output_desc { size: 5\n    }\n  }\n";
  ExpectSameMessageAsTextFormat(Repeat("graph {\n" + ops + "}\n", 5000), Root::kGeModel);
}

TEST(ReadAheadTest, GivesCanonicalBytesForRecurringUnorderedMessages) {
  const std::string text =
      "graph {\n" +
      Repeat("  op {\n    input_desc {\n      size: 1\n      name: 'x'\n    }\n  }\n", 40000) + "}";
  EXPECT_TRUE(wire::TextToBinary(text, Root::kGeModel).value() ==
              wire::Serialize(*wire::ParseWithTextFormat(text, Root::kGeModel)));
}

TEST(ReadAheadTest, ReportsTheFirstErrorInTheFile) {
  const std::string ops = Ops(kManyOps / 2);
  EXPECT_EQ(ErrorOf("graph {\n" + ops + "  op { id: x }\n" + ops + "  op { id: y }\n}"),
            R"(35002:12: in field "id": expected an integer, found "x")");
  EXPECT_EQ(ErrorOf("graph {\n  name: 'a'\n" + ops + "  name: 'b'\n" + ops + "}"),
            R"(35003:3: in field "name": it is given twice)");
}

TEST(ReadTextTest, CutsOneGiantLineIntoRuns) {
  const std::string text = absl::StrReplaceAll("graph {" + Ops(kManyOps) + "}", {{"\n", " "}});
  EXPECT_GT(ReadText(text, Root::kGeModel).value().graphs.at(0).size(), 3);
  ExpectSameMessageAsTextFormat(text, Root::kGeModel);
}

}  // namespace
}  // namespace graphport::text
