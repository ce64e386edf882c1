// Recent .om files replace attribute names, and some string values, with numbers.
#pragma once

#include "absl/status/status.h"
#include "graphport/converters/wire/document.h"
#include "graphport/ir/arena.h"

namespace graphport::om {

// Puts the names and strings back, and drops the model's tables of them. New bytes go in `arena`.
absl::Status ExpandAttributes(wire::Document& document, Arena& arena);

}  // namespace graphport::om
