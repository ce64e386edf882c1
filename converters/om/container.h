// The container of a compiled .om model: a header, then tables of partitions.
#pragma once

#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace graphport::om {

inline constexpr std::string_view kMagic = "IMOD";

struct CompiledModel {
  std::string_view definition;  // A binary ModelDef, not yet validated.
  std::string_view weights;
};

// The models in `file`, the outermost first. There is at least one.
absl::StatusOr<std::vector<CompiledModel>> ReadContainer(std::string_view file);

}  // namespace graphport::om
