// Mutations that keep a model well formed, so that they get past the parsers.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace graphport::fuzz {

// Changes a few fields of an ONNX or GE model, binary or text, and returns it as binary. New values
// come from the model itself or from `donor`. Nothing if `model` is not such a model.
std::optional<std::string> MutateFields(std::string_view model, std::string_view donor,
                                        unsigned seed);

}  // namespace graphport::fuzz
