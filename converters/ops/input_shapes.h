// Shapes that the user gives to a model's inputs.
#pragma once

#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "graphport/converters/ops/translate.h"
#include "graphport/ir/model.h"

namespace graphport {

// As ATC spells them: "x:1,3,224,224;y:-1;scalar:". A range such as "1~8" is an unknown size.
absl::StatusOr<std::vector<InputShape>> ParseInputShapes(std::string_view text);

// A shape must agree with what the model already knows. A size given to a named dimension applies
// to that name on the other inputs and results too.
absl::Status ApplyInputShapes(const std::vector<InputShape>& shapes, Model& model);

}  // namespace graphport
