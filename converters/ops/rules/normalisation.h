// What the kinds of normalisation share.
#pragma once

#include "graphport/converters/ops/rules.h"

namespace graphport::ops {

// Over some axes, which are kept. They are at least as wide as float32.
struct Moments {
  Value mean;
  Value centred;   // The input less its mean.
  Value variance;  // Without Bessel's correction.
};

Moments MomentsOf(Builder& builder, Value x, const Ints& axes);

// 1 / sqrt(variance + epsilon).
Value InverseDeviation(Builder& builder, Value variance, float epsilon);

// Sets an output such as a mean. Releases of GE differ in its type and shape, so the descriptor
// decides where it can.
void SetStatistic(Op& op, size_t output, Value value, ElementType otherwise);

// Between an order of axes that has the channels at `channel_axis`, 1 or -1, and ONNX's.
Value ToChannelsFirst(Builder& builder, Value x, int64_t channel_axis);
Value FromChannelsFirst(Builder& builder, Value x, int64_t channel_axis);

void AddBatchNormalisationRules(Rules& rules);
void AddLayerNormalisationRules(Rules& rules);
void AddSoftmaxRules(Rules& rules);

}  // namespace graphport::ops
