// ONNX's loops, which count their passes and stack results, as a plain While.
#pragma once

#include "absl/functional/function_ref.h"
#include "graphport/converters/ops/builder.h"

namespace graphport::ops {

struct LoopPass {
  Value condition;  // Whether to go on; none means yes.
  Values state;
  Values scanned;  // Stacked along a new first axis.
};

// `trip_count` and `condition` are scalars, and either may be omitted. The body gets the number of
// the pass, and the condition and state that the last pass gave.
LoopPass CountedLoop(
    Builder& builder, Value trip_count, Value condition, const Values& state,
    absl::FunctionRef<LoopPass(Value pass, Value condition, const Values& state)> body);

}  // namespace graphport::ops
