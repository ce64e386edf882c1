// Everything in a model that is only a name, and so does not affect what it computes.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "graphport/ir/model.h"

namespace graphport::tuning {

// Equal labels of two kinds are unrelated.
enum class LabelKind : uint8_t { kNode, kValue, kSize, kGraph, kTensor, kProvenance };
inline constexpr size_t kLabelKindCount = 6;

// The new label must outlive the model, or live in its pool.
using Relabeller = absl::FunctionRef<std::string_view(LabelKind, std::string_view)>;

// The inputs, and then each operator just after the constants that it is the first to read.
std::vector<NodeId> ReadingOrder(const Graph& graph);

// Replaces each label that is not empty, going through the nodes in ReadingOrder.
void Relabel(Model& model, Relabeller relabel);

}  // namespace graphport::tuning
