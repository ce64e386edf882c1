#include "graphport/tools/inspect/diff/weight_changes.h"

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "absl/strings/str_cat.h"

namespace graphport::diffing {
namespace {

std::vector<double> NumbersIn(std::string_view bytes, ElementType element) {
  const Dim count{static_cast<int64_t>(bytes.size() * 8 / BitWidth(element))};
  const Type type{.element = element, .shape = Shape(&count, 1)};
  return ReadNumbers({&type, Payload::Dense(bytes)}).value_or(std::vector<double>());
}

}  // namespace

std::string DescribeWeightChange(const Tensor& a, const Tensor& b) {
  if (a.payload.absent() || b.payload.absent()) return "";
  const ElementType element = a.type->element;
  const size_t width = BitWidth(element) / 8;
  Arena scratch;
  const std::string_view before = DenseBytes(a, scratch);
  const std::string_view after = DenseBytes(b, scratch);
  if (element != b.type->element || before.size() != after.size()) return "";
  if (width == 0 || before.size() % width != 0) return "the values differ";

  constexpr size_t kChunk = 1 << 14;
  size_t count = 0;
  std::optional<double> largest;
  for (size_t start = 0; start < before.size(); start += kChunk) {
    const std::string_view x = before.substr(start, kChunk);
    const std::string_view y = after.substr(start, kChunk);
    if (x == y) continue;
    const std::vector<double> xs = NumbersIn(x, element);
    const std::vector<double> ys = NumbersIn(y, element);
    for (size_t i = 0; i < x.size() / width; ++i) {
      if (x.substr(i * width, width) == y.substr(i * width, width)) continue;
      ++count;
      if (xs.empty()) continue;
      const double distance = std::abs(xs[i] - ys[i]);
      // Once it is NaN, it stays so.
      largest = std::isnan(distance) ? distance : std::max(largest.value_or(0), distance);
    }
  }
  std::string text = absl::StrCat(count, " of ", before.size() / width, " values differ");
  if (largest) absl::StrAppend(&text, ", by at most ", *largest);
  return text;
}

}  // namespace graphport::diffing
