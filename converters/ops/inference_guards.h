// libonnx's inference divides by, indexes with or allocates by some values without checking them.
#pragma once

#include <string_view>

#include "graphport/converters/ops/value.h"

namespace graphport::ops {

// Refuses a node on which the inference would crash.
void GuardInference(std::string_view type, const Values& inputs, Attributes attributes,
                    size_t output_count);

}  // namespace graphport::ops
