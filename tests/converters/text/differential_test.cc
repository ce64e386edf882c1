// Compares the reader and the printer with libprotobuf's TextFormat.
#include <algorithm>
#include <bit>
#include <memory>
#include <string>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "graphport/tests/converters/text/respell.h"
#include "graphport/tests/converters/wire/oracle.h"
#include "graphport/tests/converters/wire/random_message.h"
#include "gtest/gtest.h"

namespace graphport::text {
namespace {

using wire::Root;
using wire::ValueOrMessage;

constexpr int kSeeds = 300;

// The message's bytes once the last entry has won for each repeated map key.
std::string Settled(const google::protobuf::Message& message) {
  const std::unique_ptr<google::protobuf::Message> copy(message.New());
  EXPECT_TRUE(copy->ParseFromString(wire::Serialize(message)));
  return wire::Serialize(*copy);
}

// The order of map entries is all that may differ from libprotobuf's bytes.
void ExpectSameVerdict(const std::string& text, Root root) {
  SCOPED_TRACE(absl::CEscape(text));
  const auto expected = wire::ParseWithTextFormat(text, root);
  const absl::StatusOr<std::string> bytes = wire::TextToBinary(text, root);
  const auto actual = wire::NewMessage(root);
  // TextFormat takes strings that are not UTF-8 and then cannot parse its own binary.
  if (expected != nullptr && !actual->ParseFromString(wire::Serialize(*expected))) return;
  ASSERT_EQ(bytes.ok(), expected != nullptr) << bytes.status();
  if (!bytes.ok()) return;
  if (root == Root::kOnnxModel) {
    EXPECT_EQ(*bytes, wire::Serialize(*expected));
  } else {
    ASSERT_TRUE(actual->ParseFromString(*bytes));
    EXPECT_EQ(Settled(*actual), Settled(*expected));
  }
}

class DifferentialTest : public testing::TestWithParam<Root> {};
INSTANTIATE_TEST_SUITE_P(Roots, DifferentialTest, testing::ValuesIn(wire::kAllRoots));

TEST_P(DifferentialTest, PrintsTheSameText) {
  for (int seed = 0; seed < kSeeds; ++seed) {
    const auto message = wire::RandomMessage(GetParam(), seed);
    ASSERT_EQ(ValueOrMessage(wire::BinaryToText(wire::Serialize(*message), GetParam())),
              wire::PrintWithTextFormat(*message));
  }
}

TEST_P(DifferentialTest, ReadsPrintedTextToTheSameBytes) {
  for (int seed = 0; seed < kSeeds; ++seed) {
    const auto message = wire::RandomMessage(GetParam(), seed);
    const std::string text = wire::PrintWithTextFormat(*message);
    ASSERT_EQ(ValueOrMessage(wire::TextToBinary(text, GetParam())), wire::Serialize(*message))
        << text;
  }
}

TEST_P(DifferentialTest, ReadsEverySpellingToTheSameBytes) {
  for (int seed = 0; seed < kSeeds; ++seed) {
    wire::Random random(seed);
    const auto message = wire::RandomMessage(GetParam(), seed);
    const std::string text = Respell(*message, random);
    ASSERT_NE(wire::ParseWithTextFormat(text, GetParam()), nullptr) << text;
    ASSERT_EQ(ValueOrMessage(wire::TextToBinary(text, GetParam())), wire::Serialize(*message))
        << text;
  }
}

TEST_P(DifferentialTest, AgreesOnDamagedText) {
  const std::vector<std::string_view> fragments = {
      "{", "}", "<", ">",  "[",  "]", ":", ",", ";",    "-",    "+",       ".",          "0",
      "9", "e", "f", "x",  "\"", "'", "#", " ", "\n",   "\\",   "\\u",     "\\U0010",    "\\x",
      "_", "/", "1", "\1", "[]", "u", "7", "8", "\xc3", " i:0", {"\0", 1}, " name: '' ", " v: 1 "};
  for (int seed = 0; seed < kSeeds && !HasFailure(); ++seed) {
    wire::Random random(seed);
    const auto message = wire::RandomMessage(GetParam(), (4 * seed) + 1);
    const std::string text =
        seed % 2 == 0 ? Respell(*message, random) : wire::PrintWithTextFormat(*message);
    for (int i = 0; i < 10; ++i) ExpectSameVerdict(Mutate(text, fragments, random), GetParam());
  }
}

// Two messages back to back merge: fields are out of order, and singular ones repeat.
TEST(DifferentialMergeTest, PrintsWhatMergedMessagesMean) {
  for (int seed = 0; seed < kSeeds; ++seed) {
    std::string graph;
    for (int part = 0; part < 3; ++part) {
      graph += wire::Serialize(*wire::RandomMessage(Root::kGeGraph, (3 * seed) + part));
    }
    const auto expected = wire::NewMessage(Root::kGeGraph);
    ASSERT_TRUE(expected->ParseFromString(graph));
    const absl::StatusOr<std::string> text = wire::BinaryToText(graph, Root::kGeGraph);
    ASSERT_EQ(text.status(), absl::OkStatus());
    const auto actual = wire::ParseWithTextFormat(*text, Root::kGeGraph);
    ASSERT_NE(actual, nullptr) << *text;
    ASSERT_EQ(Settled(*actual), Settled(*expected));
  }
}

TEST(DifferentialEdgeTest, AgreesOnNumbers) {
  // clang-format off
  const std::vector<std::string_view> numbers = {
      "0", "00", "08", "0x", "0xG", "0X1f", "1f", "0f", "01f", "1.", ".5", ".", "1.f", "1.e1", "1e",
      "1e+", "1E-2F", "1.2.3", "01.5", "0x1.5", "1a", "1_", "2", "2147483647", "2147483648",
      "2147483649", "4294967295", "4294967296", "9223372036854775807", "9223372036854775808",
      "9223372036854775809", "18446744073709551615", "18446744073709551616", "0xffffffffffffffff",
      "0x10000000000000000", "123456789012345678901234567890", "3.4028235e38",
      "3.4028235677973366e38", "3.4028236e38", "1e39", "1e309", "1e-45", "7e-46", "1e-400",
      "4.9e-324", "2e-324", "0e999999999999", "7.038531e-26", "inf", "INFINITY", "infinit", "inff",
      "nan", "nanf", "t", "T", "TRUE", "True", "FLOAT", "DT_FLOAT", "\"1\"", "[1]", "[1,]", "[,]"};
  // clang-format on
  for (const std::string_view number : numbers) {
    for (const char* const sign : {"", "-", "- ", "--", "+"}) {
      const std::string value = absl::StrCat(": ", sign, number);
      for (const char* const field : {"float_data", "double_data", "int32_data", "int64_data",
                                      "uint64_data", "data_location"}) {
        ExpectSameVerdict(absl::StrCat("graph{initializer{", field, value, "}}"), Root::kOnnxModel);
      }
      ExpectSameVerdict("graph{domain" + value + "}", Root::kOnnxModel);
      ExpectSameVerdict("version" + value, Root::kGeModel);
      ExpectSameVerdict("op{has_out_attr" + value + "}", Root::kGeGraph);
      ExpectSameVerdict("op{input_desc{dtype" + value + "}}", Root::kGeGraph);
    }
  }
}

TEST(DifferentialEdgeTest, AgreesOnEscapes) {
  for (const char* const escape : {R"(\0)",
                                   R"(\18)",
                                   R"(\777)",
                                   R"(\1234)",
                                   R"(\8)",
                                   R"(\x)",
                                   R"(\xfg)",
                                   R"(\X41)",
                                   R"(\x414)",
                                   R"(\x-1)",
                                   R"(\e)",
                                   R"(\u12)",
                                   R"(\u00e9)",
                                   R"(\u56fe)",
                                   R"(\ud83d)",
                                   R"(\ude00)",
                                   R"(\ud83d\ude00)",
                                   R"(\ud83d\u0041)",
                                   R"(\ud83d\U0000de00)",
                                   R"(\U0000d83d\ude00)",
                                   R"(\U0001F600)",
                                   R"(\U0010ffff)",
                                   R"(\U00110000)",
                                   R"(\U00200000)",
                                   R"(\ud83d" "\ude00)",
                                   "\\",
                                   "\\\n",
                                   "\r",
                                   "\t"}) {
    for (const char* const padding : {"", "some more text, so that blocks are used"}) {
      ExpectSameVerdict(absl::StrCat("doc_string: \"", escape, padding, "\""), Root::kOnnxModel);
    }
  }
}

TEST(DifferentialEdgeTest, AgreesOnLongMixturesOfEscapes) {
  wire::Random random(1);
  for (int i = 0; i < 2000 && !HasFailure(); ++i) {
    std::string text = "doc_string: \"";
    for (size_t left = random.Below(150); left > 0; --left) {
      text += random.OneIn(60) ? random.Pick({"\\", "\"", "\n", "\\1", "\\a", "\\x4", "\\777"})
                               : random.Pick({"\\\\", "\\\\", "\\\"", "\\'", "\\n", "\\r", "\\t",
                                              "\\000", "\\377", "1", "7", "n", "'", "\xff"});
    }
    ExpectSameVerdict(text + "\"" + std::string(random.Below(80), ' '), Root::kOnnxModel);
  }
}

TEST(DifferentialEdgeTest, AgreesOnReservedNames) {
  for (const char* const rest : {": 1",
                                 ": 'a' 'b'",
                                 " 1",
                                 " {}",
                                 ": <>",
                                 ": []",
                                 " []",
                                 ": [1, {a: 2}, [3]]",
                                 ": 1;",
                                 " {},",
                                 " { a: 1, b { c: -inf; } }",
                                 " { [a.b]: 1 }",
                                 " { [a.b/c.d] {} }",
                                 " { 1: 2 }",
                                 " { a }",
                                 " { >",
                                 ": -x",
                                 ": x",
                                 ": '\\z'",
                                 ":",
                                 " { a [1] }"}) {
    ExpectSameVerdict(absl::StrCat("graph { domain", rest, " name: 'g' }"), Root::kOnnxModel);
  }
}

TEST(DifferentialEdgeTest, AgreesOnRepeatsAndDefaults) {
  for (const char* const op : {"id: 0 id: 5",
                               "id: 5 id: 0",
                               "name: '' name: 'a'",
                               "name: 'a' name: 'a'",
                               "attr {}",
                               "attr { key: 'a' }",
                               "attr { value {} }",
                               "attr { key: '' key: 'a' }",
                               "attr { value {} value {} }",
                               "attr { value { i: 0 i: 0 } }",
                               "attr { value { i: 0 s: '' } }",
                               "attr_groups {} attr_groups {}",
                               "attr_groups: [{}]",
                               "src_index: []",
                               "attr []",
                               "id: []",
                               "src_index: 1 id: 0 src_index: 2",
                               "id: 1;;",
                               ";",
                               "Name: 'a'",
                               "1: 'a'",
                               "[a.b]: 1",
                               "attr [{ key: 'a' }, < key: 'a' value { i: 1 } >]"}) {
    ExpectSameVerdict(absl::StrCat("op { ", op, " }"), Root::kGeGraph);
  }
}

TEST(DifferentialEdgeTest, PrintsTheSameFloatsAcrossTheirRange) {
  wire::Random random(1);
  wire::Writer tensor;
  for (uint32_t bits = 0; bits <= 0x7f800000;
       bits += 1 + random.Below(1 + std::min(bits, 1U << 19))) {
    tensor.Float(4, std::bit_cast<float>(bits));
  }
  const std::string model = wire::BytesField(7, wire::BytesField(5, tensor.ToString()));
  const auto message = wire::NewMessage(Root::kOnnxModel);
  ASSERT_TRUE(message->ParseFromString(model));
  const std::string text = wire::PrintWithTextFormat(*message);
  EXPECT_EQ(wire::BinaryToText(model, Root::kOnnxModel).value(), text);
  EXPECT_TRUE(wire::TextToBinary(text, Root::kOnnxModel).value() == wire::Serialize(*message));
}

}  // namespace
}  // namespace graphport::text
