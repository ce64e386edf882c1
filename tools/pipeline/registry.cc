#include "graphport/tools/pipeline/registry.h"

#include <algorithm>
#include <vector>

#include "graphport/ir/finding.h"

namespace graphport {

absl::Span<const Pass> AllPasses() {
  static const std::vector<Pass> passes = {
      // Streams

      // Control flow

      // Clean-up
  };
  return passes;
}

absl::StatusOr<Pass> FindPass(std::string_view name) {
  const auto found = std::ranges::find(AllPasses(), name, &Pass::name);
  if (found != AllPasses().end()) return *found;
  return absl::InvalidArgumentError("there is no pass " + Quote(name) +
                                    "; graphport passes lists them");
}

}  // namespace graphport
