#include "graphport/tools/runtime/comparison.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "absl/strings/str_cat.h"
#include "graphport/ir/text_form.h"

namespace graphport::runtime {
namespace {

void CompareFloats(const std::vector<double>& expected, const std::vector<double>& actual,
                   bool is_narrow, const Tolerance& tolerance, Comparison& result) {
  double largest = 0;
  for (const double value : expected)
    largest = std::isfinite(value) ? std::max(largest, std::abs(value)) : largest;
  const double relative = tolerance.relative.value_or(is_narrow ? 1e-2 : 1e-3);
  const double absolute = tolerance.absolute.value_or(largest * (is_narrow ? 1e-3 : 1e-5));
  result.relative_tolerance = std::max(result.relative_tolerance, relative);
  result.absolute_tolerance = std::max(result.absolute_tolerance, absolute);
  for (size_t i = 0; i < expected.size(); ++i) {
    if (!std::isfinite(expected[i])) ++result.non_finite_count;
    if (expected[i] == actual[i] || (std::isnan(expected[i]) && std::isnan(actual[i]))) continue;
    const double error = std::abs(actual[i] - expected[i]);
    result.max_error = std::isnan(error) ? INFINITY : std::max(result.max_error, error);
    if (!std::isfinite(error) || error > absolute + (relative * std::abs(expected[i])))
      ++result.mismatch_count;
  }
}

template <typename List>
int64_t CountDifferences(const List& a, const List& b) {
  int64_t count = 0;
  for (size_t i = 0; i < a.size(); ++i) count += a[i] != b[i] ? 1 : 0;
  return count;
}

void CompareTensors(const Tensor& expected, const Tensor& actual, const Tolerance& tolerance,
                    Comparison& result) {
  const ElementType element = expected.type->element;
  result.element_count += ElementCount(*expected.type).value_or(0);
  const auto numbers = std::pair(ReadNumbers(expected), ReadNumbers(actual));
  if (!numbers.first || !numbers.second) {
    result.mismatch_count += CountDifferences(expected.payload.strings, actual.payload.strings) +
                             CountDifferences(expected.payload.bytes, actual.payload.bytes);
    return;
  }
  if (IsFloat(element))
    return CompareFloats(*numbers.first, *numbers.second, BitWidth(element) == 16, tolerance,
                         result);
  // Doubles cannot tell large integers apart.
  const std::vector<int64_t> none;
  result.mismatch_count +=
      CountDifferences(ReadInts(expected).value_or(none), ReadInts(actual).value_or(none));
  for (size_t i = 0; i < numbers.first->size(); ++i) {
    result.max_error =
        std::max(result.max_error, std::abs((*numbers.first)[i] - (*numbers.second)[i]));
  }
}

}  // namespace

std::string Describe(const Datum& datum) {
  if (datum.is_sequence) return absl::StrCat("a sequence of ", datum.tensors.size());
  return datum.tensors.empty() ? "nothing" : ToText(datum.tensors[0]->type);
}

Comparison Compare(const Datum& expected, const Datum& actual, const Tolerance& tolerance) {
  Comparison result{.type = Describe(expected)};
  if (expected.is_sequence != actual.is_sequence ||
      expected.tensors.size() != actual.tensors.size()) {
    result.problem = absl::StrCat(Describe(expected), " against ", Describe(actual));
  }
  for (size_t i = 0; i < expected.tensors.size() && result.problem.empty(); ++i) {
    const Type* const a = expected.tensors[i]->type;
    const Type* const b = actual.tensors[i]->type;
    if (a->element == b->element && a->shape == b->shape) {
      CompareTensors(*expected.tensors[i], *actual.tensors[i], tolerance, result);
    } else {
      result.problem = absl::StrCat(ToText(a), " against ", ToText(b));
    }
  }
  return result;
}

}  // namespace graphport::runtime
