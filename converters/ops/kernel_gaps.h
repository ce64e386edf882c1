// The element types for which ONNX Runtime has no kernel, though a wider type gives the same
// result.
#pragma once

#include <optional>
#include <string_view>

#include "graphport/converters/ops/value.h"

namespace graphport::ops {

// The inputs from `first` on that are `narrow` must be `wide`.
struct Widening {
  size_t first;
  ElementType narrow;
  ElementType wide;
};

// For an ONNX operator. Nothing if it can take its inputs as they are.
std::optional<Widening> WideningFor(std::string_view type, const Values& inputs);

}  // namespace graphport::ops
