// Puts nodes into parallel groups by their names.
#pragma once

#include <string>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "graphport/ir/model.h"

namespace graphport {

// Each rule is NAME=REGEX, in RE2's syntax. A node of any graph joins the group NAME if its name,
// or its first value's if it has none, contains a match. It is an error if a rule matches nothing,
// or if a node would be in two groups, counting one that it already has.
absl::Status TagGroups(absl::Span<const std::string> rules, Model& model);

}  // namespace graphport
