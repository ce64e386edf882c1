// Tells the parts of one split from those of another.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "graphport/ir/model.h"

namespace graphport::tuning {

// Of the graphs, their weights included.
uint64_t DigestOfModel(const Model& model);

// A digest of the model and of how it is cut.
std::string SplitId(uint64_t model_digest, const std::vector<uint32_t>& part_of_node);

}  // namespace graphport::tuning
