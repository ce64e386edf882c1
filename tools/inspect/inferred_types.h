// ONNX files seldom give the types of inner values.
#pragma once

#include <optional>

#include "graphport/ir/model.h"

namespace graphport {

// A copy with the same ids, and with the types that inference adds. Where the model contradicts
// itself, what it declares stays. Nothing for GE, or for a broken model.
std::optional<Model> WithInferredTypes(const Model& model);

}  // namespace graphport
