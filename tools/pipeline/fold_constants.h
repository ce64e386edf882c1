// Replaces the ONNX nodes that depend only on constants and static shapes with what ONNX Runtime
// computes for them, in the root and its subgraphs. The constants that only they read go too.
//
// These stay: what depends on an input's default or an absent weight; random and unknown operators,
// calls and control flow; DequantizeLinear, which is how a model says that it is quantised; nodes
// with control edges; those that ONNX Runtime cannot run; and those that would grow too much.
#pragma once

#include <cstdint>

#include "absl/status/statusor.h"
#include "graphport/ir/model.h"

namespace graphport {

// By how many bytes a node's results may exceed its inputs.
inline constexpr int64_t kMostGrowthOfNode = int64_t{1} << 20;
// How much all results together may exceed their largest inputs, beyond the size of the constants.
inline constexpr int64_t kMostGrowthOfModel = int64_t{64} << 20;

absl::StatusOr<bool> FoldConstants(Model& model);

}  // namespace graphport
