// How far one output is from another.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "graphport/tools/runtime/session.h"

namespace graphport::runtime {

// Floats agree where |actual - expected| <= absolute + relative * |expected|, or both are the same
// infinity or NaN. Everything else must be equal.
struct Tolerance {
  // By default 1e-3, or 1e-2 for 16-bit floats.
  std::optional<double> relative;
  // By default the largest |expected| times 1e-5, or 1e-3 for 16-bit floats.
  std::optional<double> absolute;
};

struct Comparison {
  std::string name;
  std::string type;
  std::string problem;  // A difference of type or shape, which leaves no values to compare.
  int64_t element_count = 0;
  int64_t mismatch_count = 0;
  int64_t non_finite_count = 0;  // Among the expected values.
  double max_error = 0;
  double relative_tolerance = 0;
  double absolute_tolerance = 0;

  bool matches() const { return problem.empty() && mismatch_count == 0; }
};

// Its type and shape.
std::string Describe(const Datum& datum);

Comparison Compare(const Datum& expected, const Datum& actual, const Tolerance& tolerance);

}  // namespace graphport::runtime
