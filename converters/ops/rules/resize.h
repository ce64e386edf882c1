// Resizing and sampling images.
#pragma once

#include <string_view>

#include "graphport/converters/ops/rules.h"

namespace graphport::ops {

// ONNX's Resize. Exactly one of `scales` and `sizes` is given.
struct Resizing {
  Value x;
  Value roi;
  Value scales;
  Value sizes;
  std::string_view mode;
  std::string_view coordinates;
  std::string_view rounding = "floor";
  float cubic_coefficient = -0.75F;
  bool excludes_outside = false;
  float extrapolation = 0;
  bool antialiases = false;
  std::string_view aspect_policy = "stretch";
};

// Gathers and weighs the cells of each of `axes` in turn, for the forms that an operator lacks.
// The lists have an entry for each of `axes`.
Value ResizeByGathering(Builder& builder, const Resizing& resizing, const Ints& axes);

void AddSamplingRules(Rules& rules);

}  // namespace graphport::ops
