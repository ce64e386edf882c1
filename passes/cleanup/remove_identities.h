// Lets the readers of an Identity read its input, and hands its control edges on.
//
// An Identity stays where it means something: as the only way to name a result; next to a GE node
// with effects, where it is a copy or stands for a branch; where it changes a GE descriptor; and
// where it joins many control edges.
#pragma once

#include "absl/status/statusor.h"
#include "graphport/ir/model.h"

namespace graphport {

absl::StatusOr<bool> RemoveIdentities(Model& model);

}  // namespace graphport
