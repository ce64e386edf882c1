// The other operators of a transformer block: rotary embeddings and gated activations.
#pragma once

#include "graphport/converters/ops/rules.h"

namespace graphport::ops {

void AddRotaryAndGateRules(Rules& rules);

}  // namespace graphport::ops
