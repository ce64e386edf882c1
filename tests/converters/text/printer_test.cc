#include "graphport/converters/text/printer.h"

#include <algorithm>
#include <bit>
#include <string>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "graphport/converters/wire/binary.h"
#include "graphport/tests/converters/wire/oracle.h"
#include "graphport/tests/converters/wire/random_message.h"
#include "gtest/gtest.h"

namespace graphport::text {
namespace {

using testing::HasSubstr;
using wire::BytesField;
using wire::Repeat;
using wire::Root;
using namespace std::string_literals;

std::string WithInitializer(std::string_view tensor) {
  return BytesField(7, BytesField(5, tensor));
}
std::string WithAttribute(std::string_view attribute) {
  return BytesField(7, BytesField(1, BytesField(5, attribute)));
}

std::string FloatField(uint32_t number, uint32_t bits) {
  wire::Writer writer;
  writer.Float(number, std::bit_cast<float>(bits));
  return writer.ToString();
}

std::string TextOrError(std::string_view model, Root root = Root::kOnnxModel) {
  return wire::ValueOrMessage(wire::BinaryToText(model, root));
}

void ExpectSameAsTextFormat(std::string_view model, Root root = Root::kOnnxModel) {
  const auto message = wire::NewMessage(root);
  ASSERT_TRUE(message->ParseFromString(model));
  const std::string text = TextOrError(model, root);
  EXPECT_TRUE(text == wire::PrintWithTextFormat(*message)) << text.substr(0, 500);
}

size_t LargestPiece(std::string_view model) {
  const wire::Document document = wire::ReadBinary(model, Root::kOnnxModel).value();
  size_t largest = 0;
  const absl::Status status =
      PrintText(wire::ToOutput(document), Root::kOnnxModel, [&](std::string_view piece) {
        largest = std::max(largest, piece.size());
        return absl::OkStatus();
      });
  EXPECT_EQ(status, absl::OkStatus());
  return largest;
}

TEST(PrintTextTest, KeepsTheSignOfANan) {
  const std::string model = WithInitializer(BytesField(4, "\0\0\xc0\xff"s));
  EXPECT_THAT(TextOrError(model), HasSubstr("float_data: -nan\n"));
  EXPECT_EQ(wire::TextToBinary(TextOrError(model), Root::kOnnxModel).value(), model);
}

TEST(PrintTextTest, RefusesANanPayloadOnlyInWeights) {
  EXPECT_THAT(TextOrError(WithInitializer(FloatField(4, 0x7fc00001))),
              HasSubstr("\"float_data\" holds a NaN with the bits 0x7fc00001"));
  EXPECT_THAT(TextOrError(WithAttribute(FloatField(2, 0x7fc00001))), HasSubstr("f: nan\n"));
}

TEST(PrintTextTest, RefusesWhatTheSchemaDoesNotName) {
  EXPECT_THAT(TextOrError(WithAttribute(BytesField(99, "x"))),
              HasSubstr("onnx.AttributeProto holds the unknown field 99"));
  EXPECT_THAT(TextOrError(WithInitializer("\x70\x09")),
              HasSubstr("\"data_location\" holds the unknown value 9"));
}

TEST(PrintTextTest, PrintsWhatUnusualBytesMean) {
  ExpectSameAsTextFormat(WithInitializer(BytesField(8, "a") + BytesField(1, "\1\2") + "\x08\x03" +
                                         BytesField(8, "b") + "\x10\xff\xff\xff\xff\x0f"));
  const auto attribute = [](const std::string& entry) { return BytesField(11, entry); };
  const std::string list = BytesField(1, "\x18\x01");
  for (const std::string& model :
       {"\x0a\x00\x10\x00"s, "\x10\x05\x10\x00"s, attribute(""), attribute(BytesField(1, "k")),
        attribute(BytesField(2, list + list)),
        attribute(BytesField(2, absl::StrCat(list, "\x18\x02", list))),
        attribute(BytesField(2, list) + BytesField(2, "\x28\x07") + BytesField(1, "k"))}) {
    ExpectSameAsTextFormat(model, Root::kGeModel);
  }
}

TEST(PrintTextTest, CutsUpLargeValues) {
  wire::Random random(1);
  std::string bytes;
  wire::Writer varints;
  for (int i = 0; i < 300000; ++i) bytes += static_cast<char>(random.Bits());
  for (int i = 0; i < 50000; ++i) varints.Varint(random.Bits() >> random.Below(64));
  ExpectSameAsTextFormat(WithInitializer(BytesField(9, bytes) + BytesField(7, varints.ToString()) +
                                         Repeat(BytesField(6, bytes.substr(0, 99)), 3000) +
                                         BytesField(4, std::string(140000, '\0')) + "\x10\x01"));
}

TEST(PrintTextTest, PrintsBorrowedBytesWhereverTheyAreCut) {
  const std::string half(400000, 'w');
  wire::OutputDocument document;
  wire::Writer& graph = document.graphs.emplace_back().emplace_back();
  graph.Message(5, [&] {
    graph.Message(9, [&] {
      graph.RawBorrowed(half);
      graph.Raw("-");
      graph.RawBorrowed(half);
    });
  });
  EXPECT_TRUE(wire::ToText(document, Root::kOnnxModel).value() ==
              "graph {\n  initializer {\n    raw_data: \"" + half + "-" + half + "\"\n  }\n}\n");
}

TEST(PrintTextTest, HoldsLittleTextAtATime) {
  constexpr size_t kLimit = size_t{5} << 20;
  EXPECT_LT(LargestPiece(WithInitializer(BytesField(9, std::string(kLimit, '\0')))), kLimit);
  std::string graph = BytesField(5, BytesField(7, std::string(40000, '\1')));
  for (int i = 0; i < 100; ++i) graph = BytesField(1, BytesField(5, BytesField(6, graph)));
  EXPECT_LT(LargestPiece(BytesField(7, graph)), kLimit);
}

TEST(PrintTextTest, StopsAtTheSinksFirstError) {
  const std::string model = WithInitializer(BytesField(9, std::string(2000000, 'w')));
  const wire::Document document = wire::ReadBinary(model, Root::kOnnxModel).value();
  int calls = 0;
  const absl::Status full = absl::ResourceExhaustedError("the disk is full");
  EXPECT_EQ(PrintText(wire::ToOutput(document), Root::kOnnxModel,
                      [&](std::string_view) { return ++calls == 3 ? full : absl::OkStatus(); }),
            full);
  EXPECT_EQ(calls, 3);
}

}  // namespace
}  // namespace graphport::text
