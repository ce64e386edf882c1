// Which stages of a compilation GE dumps.
#pragma once

#include <string_view>

namespace graphport {

// `level` is a value of GE's DUMP_GRAPH_LEVEL: "1" to "4", "" for 2, or words joined by "|".
bool IsDumped(std::string_view stage, std::string_view level);

}  // namespace graphport
