// The operators that made a translation fail, as data on its status.
#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "graphport/converters/ops/translate.h"

namespace graphport {

// The number of refused nodes of each operator type.
using OperatorCounts = std::map<std::string, size_t>;

OperatorCounts CountByType(const std::vector<Refusals>& refusals);

absl::Status WithBlockers(absl::Status error, const OperatorCounts& blockers);

// For an error of Translate or Convert. Empty if it failed for another reason.
OperatorCounts BlockersOf(const absl::Status& error);

}  // namespace graphport
