#include "graphport/ir/tensor.h"

#include <gmock/gmock.h>

#include <cmath>
#include <cstring>

#include "graphport/ir/pool.h"

namespace graphport {
namespace {

using enum ElementType;
using ::testing::ElementsAre;
using ::testing::Optional;

struct TensorTest : testing::Test {
  Tensor Make(ElementType element, int64_t count, std::string_view bytes,
              Payload::Form form = Payload::Form::kDense) {
    return {.type = pool.TensorType(element, IntSpan{count}), .payload = {form, bytes}};
  }

  uint16_t Bits(double value, ElementType element) {
    uint16_t bits = 0;
    std::memcpy(&bits, EncodeNumbers(std::vector{value}, element, pool)->data(), sizeof bits);
    return bits;
  }

  Pool pool;
};

TEST_F(TensorTest, Float16RoundsToTheNearestEven) {
  EXPECT_EQ(Bits(1 + 0x1p-11, kFloat16), 0x3c00);
  EXPECT_EQ(Bits(1 + 0x1p-11 + 0x1p-40, kFloat16), 0x3c01);
  EXPECT_EQ(Bits(1 + 0x3p-11, kFloat16), 0x3c02);
  EXPECT_EQ(Bits(65519.9, kFloat16), 0x7bff);
  EXPECT_EQ(Bits(65520, kFloat16), 0x7c00);
  EXPECT_EQ(Bits(-1e300, kFloat16), 0xfc00);
  EXPECT_EQ(Bits(0x1p-25, kFloat16), 0);
  EXPECT_EQ(Bits(0x1.1p-25, kFloat16), 1);
  EXPECT_EQ(Bits(0x1p-14 - 0x1p-26, kFloat16), 0x0400);
  EXPECT_EQ(Bits(NAN, kFloat16), 0x7e00);
  EXPECT_EQ(Bits(1 + 0x3p-8, kBfloat16), 0x3f82);
}

TEST_F(TensorTest, EverySixteenBitFloatComesBack) {
  std::vector<uint16_t> all(1 << 16);
  for (size_t i = 0; i < all.size(); ++i) all[i] = i;
  const std::string_view bytes(reinterpret_cast<const char*>(all.data()), 2 * all.size());
  for (const ElementType element : {kFloat16, kBfloat16}) {
    const std::vector<double> values = *ReadNumbers(Make(element, all.size(), bytes));
    for (const uint16_t bits : all) {
      ASSERT_TRUE(std::isnan(values[bits]) || Bits(values[bits], element) == bits) << bits;
    }
  }
}

TEST_F(TensorTest, NarrowIntegersArePackedLowBitsFirst) {
  EXPECT_THAT(ReadInts(Make(kInt4, 3, "\xf7\x08")), Optional(ElementsAre(7, -1, -8)));
  EXPECT_THAT(ReadInts(Make(kUint2, 4, "\xe4")), Optional(ElementsAre(0, 1, 2, 3)));
}

TEST_F(TensorTest, VarintsGiveTheirDenseTwin) {
  const Tensor tensor =
      Make(kInt16, 2, "\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01\x82\x02", Payload::Form::kVarints);
  EXPECT_EQ(DenseBytes(tensor, pool), "\xff\xff\x02\x01");
  EXPECT_THAT(ReadInts(tensor), Optional(ElementsAre(-1, 258)));
}

TEST_F(TensorTest, AbsentOrShortPayloadsHaveNoValues) {
  EXPECT_EQ(ReadNumbers(Make(kFloat32, 1, "", Payload::Form::kAbsent)), std::nullopt);
  EXPECT_EQ(ReadInts(Make(kInt32, 1, "abc")), std::nullopt);
  EXPECT_FALSE(CheckPayload(Make(kInt64, INT64_MAX, "")).ok());
}

TEST_F(TensorTest, IntegersThatDoNotFitAreRefused) {
  EXPECT_EQ(EncodeNumbers(IntSpan{-128, 127}, kInt8, pool), "\x80\x7f");
  EXPECT_EQ(EncodeNumbers(IntSpan{128}, kInt8, pool), std::nullopt);
  EXPECT_EQ(EncodeNumbers(IntSpan{-1}, kUint64, pool), std::nullopt);
  EXPECT_EQ(EncodeNumbers(std::vector{0.5}, kInt32, pool), std::nullopt);
}

TEST_F(TensorTest, EqualTypesAreOneAndKindsOfShapeStayApart) {
  EXPECT_EQ(pool.TensorType(kInt8, IntSpan{2}), pool.TensorType(kInt8, IntSpan{2}));
  EXPECT_EQ(ElementCount(*pool.TensorType(kInt8, IntSpan{})), 1);
  EXPECT_EQ(ElementCount(*pool.TensorType(kInt8, IntSpan{0})), 0);
  EXPECT_EQ(ElementCount(*pool.TensorType(kInt8, IntSpan{-1})), std::nullopt);
  EXPECT_EQ(ElementCount(*pool.TensorType(kInt8, std::nullopt)), std::nullopt);
}

}  // namespace
}  // namespace graphport
