// Pooling over a channels-first tensor, towards either family.
#pragma once

#include <cstdint>

#include "graphport/converters/ops/rules.h"
#include "graphport/converters/ops/rules/windows.h"

namespace graphport::ops {

struct Pooling {
  enum Kind : uint8_t { kMax, kAverage, kSum };

  Kind kind;
  Window window;
  // Adds a last window that overhangs, unless that one would start beyond the input.
  bool rounds_up = false;
  // Whether an average counts the pads. It never counts the overhang.
  bool counts_pads = false;
  bool wants_indices = false;
};

struct Pooled {
  Value values;
  Value indices;  // Into the whole flattened input, as int64.
};

// Uses the target's own operator where that is exact, and otherwise a slice for each tap.
Pooled ApplyPooling(Op& op, Value x, Pooling pooling);

// Whether rounding up can give a window that starts beyond the input.
bool MayStartBeyondInput(const Window& window, Value x);

// Turns indices into `x` into indices into its transpose.
Value IndicesIntoTranspose(Builder& builder, Value indices, Value x, const Ints& permutation);

void AddGePoolingRules(Rules& rules);

}  // namespace graphport::ops
