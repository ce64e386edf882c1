// Copies a graph's nodes into parts, with an End and a PlaceHolder on each edge between two.
#pragma once

#include <cstdint>
#include <vector>

#include "graphport/ir/model.h"
#include "graphport/tools/tuning/cut_types.h"

namespace graphport::tuning {

struct CutPart {
  Model model;
  std::vector<NodeId> originals;  // The node with id i is a copy of originals[i].
  std::vector<NodeId> ends;
  std::vector<NodeId> place_holders;
};

// ONNX's result list is in no part: each result is an End without a PlaceHolder. ONNX's control
// edges are not cut.
std::vector<CutPart> Cut(const Model& model, const CutTypes& types,
                         const std::vector<uint32_t>& part_of_node, size_t part_count);

}  // namespace graphport::tuning
