// The fields of a ModelProto that say what it is.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "graphport/ir/model.h"

namespace graphport::onnx_io {

// "" for the standard domain under either of its names.
inline std::string_view CanonicalDomain(std::string_view domain) {
  return domain == "ai.onnx" ? "" : domain;
}

std::optional<int64_t> OpsetOf(const GraphHeader& header, std::string_view domain);

// Sets the version of the root graph's import of `domain`, adding the import if need be.
void SetOpset(Model& model, std::string_view domain, int64_t version);

// Says that graphport made the model, and raises the IR version to what its opset needs.
void StampHeader(Model& model);

}  // namespace graphport::onnx_io
