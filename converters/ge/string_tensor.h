// GE's layout of a string tensor: a table of offsets and lengths, then NUL-terminated elements.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "graphport/ir/arena.h"
#include "graphport/ir/attribute.h"

namespace graphport::ge_io {

// Nothing if `data` does not hold `count` strings.
std::optional<StringSpan> DecodeStrings(std::string_view data, int64_t count, Arena& arena);

std::string_view EncodeStrings(StringSpan strings, Arena& arena);

}  // namespace graphport::ge_io
