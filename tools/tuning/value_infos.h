// The types that an ONNX graph declares for its inner values. They are in its rest.
#pragma once

#include <cstdint>
#include <vector>

#include "graphport/tools/tuning/cut.h"

namespace graphport::tuning {

// Gives each part the declarations of its own values.
void ShareOutValueInfos(const Graph& whole, const std::vector<uint32_t>& part_of_node,
                        std::vector<CutPart>& parts);

// It is never 0.
int64_t DigestOfValueInfos(const Graph& graph);

}  // namespace graphport::tuning
