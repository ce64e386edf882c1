#include "graphport/converters/wire/binary.h"

#include <sys/mman.h>

#include <cstring>
#include <string>

#include "absl/strings/escaping.h"
#include "gmock/gmock.h"
#include "graphport/converters/wire/schema.h"
#include "graphport/tests/converters/wire/oracle.h"
#include "graphport/tests/converters/wire/random_message.h"
#include "gtest/gtest.h"

namespace graphport::wire {
namespace {

using testing::AnyOf;
using testing::HasSubstr;
using namespace std::string_literals;

std::string ErrorOf(std::string_view file, Root root = Root::kOnnxModel) {
  return std::string(ReadBinary(file, root).status().message());
}

class BinaryDifferentialTest : public testing::TestWithParam<Root> {};
INSTANTIATE_TEST_SUITE_P(Roots, BinaryDifferentialTest, testing::ValuesIn(kAllRoots));

TEST_P(BinaryDifferentialTest, PutsAFileTogetherAgain) {
  for (int seed = 0; seed < 200; ++seed) {
    const std::string file = Serialize(*RandomMessage(GetParam(), seed));
    const Document document = ReadBinary(file, GetParam()).value();
    ASSERT_EQ(ToBinary(document, GetParam()), file);
    if (GetParam() != Root::kGeGraph) {
      ASSERT_EQ(BinarySize(ToOutput(document)), file.size());
    }
  }
}

TEST_P(BinaryDifferentialTest, AgreesOnDamagedFiles) {
  for (int seed = 0; seed < 300; ++seed) {
    Random random(seed);
    const std::string file = Serialize(*RandomMessage(GetParam(), seed));
    for (int i = 0; i < 20; ++i) {
      const std::string byte(1, static_cast<char>(random.Bits()));
      const std::string damaged = Mutate(file, {byte, "\x80", "\x0a", "\x10"}, random);
      const std::string error = ErrorOf(damaged, GetParam());
      SCOPED_TRACE(absl::CEscape(damaged));
      if (!NewMessage(GetParam())->ParseFromString(damaged)) {
        ASSERT_NE(error, "");
      } else {
        // libprotobuf keeps these as unknown fields.
        ASSERT_THAT(error, AnyOf("", HasSubstr("wire type"), HasSubstr("number is too large")));
      }
      BinaryToText(damaged, GetParam()).IgnoreError();  // Whatever passes is safe to decode.
    }
  }
}

TEST(ReadBinaryTest, ErrorsGiveTheOffsetAndThePath) {
  const std::string node = BytesField(1, BytesField(3, "n"));
  EXPECT_EQ(ErrorOf(BytesField(7, node + BytesField(1, BytesField(5, "\x08\x01")))),
            "byte 11, in graph.node[1].attribute[0].name: the field has the wrong wire type");
  EXPECT_EQ(ErrorOf(BytesField(7, "") + BytesField(7, BytesField(1, "\xff")), Root::kGeModel),
            "byte 4, in graph[1].name: the string is not UTF-8");
  EXPECT_EQ(ErrorOf("\x08\x01\x00\x00"s), "byte 2: a field has the number 0");
}

TEST(ReadBinaryTest, RefusesBrokenFraming) {
  EXPECT_THAT(ErrorOf("\x08" + Repeat("\x80", 10) + "\x01"), HasSubstr("longer than 10 bytes"));
  EXPECT_THAT(ErrorOf("\x08\x80"), HasSubstr("ends in the middle"));
  EXPECT_THAT(ErrorOf("\x3a" + Repeat("\xff", 9) + "\x01"), HasSubstr("longer than what holds it"));
  EXPECT_THAT(ErrorOf("\x7b\x7c"), HasSubstr("group"));
  EXPECT_FALSE(Validate(BytesField(4, "12345"), "onnx.TensorProto").ok());
  EXPECT_FALSE(Validate(BytesField(1, "\x01\x80"), "ge.proto.ShapeDef").ok());
}

TEST(ReadBinaryTest, AcceptsUnknownFieldsAndBothEncodingsOfAList) {
  EXPECT_EQ(Validate(BytesField(1, "\x01\x02") + "\x08\x03" + BytesField(99, "\xff"),
                     "ge.proto.ShapeDef"),
            absl::OkStatus());
}

TEST(ReadBinaryTest, LimitsNesting) {
  std::string type;  // Two more messages each time.
  for (int nesting = 2; nesting < kMaxNesting; nesting += 2)
    type = BytesField(4, BytesField(1, type));
  EXPECT_EQ(Validate(BytesField(2, type), "onnx.ValueInfoProto"), absl::OkStatus());
  EXPECT_THAT(Validate(BytesField(4, BytesField(1, type)), "onnx.TypeProto").message(),
              HasSubstr("nested more than 400 deep"));
}

TEST(ReadBinaryTest, MergesOnnxGraphsButNotGeGraphs) {
  const std::string file = Repeat(BytesField(7, BytesField(99, "")), 2);
  EXPECT_EQ(ReadBinary(file, Root::kOnnxModel).value().graphs.size(), 1);
  EXPECT_EQ(ReadBinary(file, Root::kGeModel).value().graphs.size(), 2);
}

TEST(ReadBinaryTest, CutsALargeGraphAndReportsItsFirstError) {
  const std::string nodes = Repeat(BytesField(1, BytesField(3, std::string(100, 'n'))), 10000);
  const std::string bad = BytesField(1, "\x08\x01");
  const std::string file = BytesField(7, nodes);
  EXPECT_EQ(ReadBinary(file, Root::kOnnxModel).value().graphs.at(0).size(), 4);
  EXPECT_THAT(ErrorOf(BytesField(7, nodes + bad + nodes + bad + "\x0a\x7f")),
              HasSubstr("graph.node[10000].input[0]"));
}

TEST(ReadBinaryTest, LeavesWeightsUnreadEvenBeyond4GiB) {
  constexpr uint64_t kWeightSize = uint64_t{5} << 30;
  constexpr size_t kPage = size_t{64} << 10;
  for (const uint32_t weight_field : {9, 4}) {  // raw_data and float_data
    std::string header;
    for (const uint32_t number : {weight_field, 5U, 7U}) {
      Writer writer;
      writer.Tag(number, WireType::kBytes);
      writer.Varint(header.size() + kWeightSize);
      header.insert(0, writer.ToString());
    }
    const size_t size = header.size() + kWeightSize;
    void* const file = mmap(nullptr, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ASSERT_EQ(mprotect(file, kPage, PROT_READ | PROT_WRITE), 0);
    std::memcpy(file, header.data(), header.size());
    EXPECT_EQ(ErrorOf({static_cast<const char*>(file), size}), "");
    munmap(file, size);
  }
}

}  // namespace
}  // namespace graphport::wire
