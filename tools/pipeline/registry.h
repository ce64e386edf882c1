// The passes that can be named on the command line.
#pragma once

#include <string_view>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "graphport/passes/pass.h"

namespace graphport {

// In a list of passes, the place where translation happens.
inline constexpr std::string_view kTranslateStep = "translate";

absl::Span<const Pass> AllPasses();

absl::StatusOr<Pass> FindPass(std::string_view name);

}  // namespace graphport
