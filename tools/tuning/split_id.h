// Tells the parts of one split from those of another.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "graphport/ir/model.h"

namespace graphport::tuning {

// A digest of the model, its weights included, and of how it is cut.
std::string SplitId(const Model& model, const std::vector<uint32_t>& part_of_node);

}  // namespace graphport::tuning
