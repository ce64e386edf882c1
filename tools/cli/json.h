// Prints a report as JSON.
#pragma once

#include <iostream>

#include "graphport/tools/json.h"

namespace graphport::cli {

inline void Print(const Json& json) { std::cout << Printed(json); }

}  // namespace graphport::cli
