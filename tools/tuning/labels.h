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

// Replaces each label that is not empty, going through graphs and nodes in their order.
void Relabel(Model& model, Relabeller relabel);

// Each once, starting with the empty name of the sizes that have none.
std::vector<std::string_view> SizeNames(const Model& model);

}  // namespace graphport::tuning
