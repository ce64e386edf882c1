// Replaces the Switches on one predicate with a StreamSwitch for each side that is used.
//
// Consumers read the Switch's data directly, and wait for their side's StreamSwitch. That waits for
// all that the Switches waited for, except where this depends on the predicate's own branches.
// Rejects a Switch without two inputs, a predicate that is not bool, and predicates that would have
// to wait for each other.
#pragma once

#include "absl/status/statusor.h"
#include "graphport/ir/model.h"
#include "graphport/passes/control_flow/switch_families.h"

namespace graphport {

absl::StatusOr<bool> SwitchToStreamSwitch(Model& model);
absl::StatusOr<bool> SwitchToStreamSwitchBy(streams::FamilyKey key, Model& model);

}  // namespace graphport
