// Orders the members of one group in one graph.
#pragma once

#include <string_view>

#include "absl/status/status.h"
#include "graphport/passes/parallel_group/linker.h"
#include "graphport/passes/parallel_group/members.h"

namespace graphport::parallel_group {

// Keeps the order of `members` wherever that closes no cycle.
absl::Status ChainMembers(const Graph& graph, Linker& linker, std::string_view group,
                          absl::Span<const Member* const> members);

}  // namespace graphport::parallel_group
