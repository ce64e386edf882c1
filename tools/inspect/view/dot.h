// Writes a picture in Graphviz's language.
#pragma once

#include <string>

#include "graphport/tools/inspect/view/picture.h"

namespace graphport::view {

// The result is UTF-8. Bytes that XML cannot hold, or that would not show, are written as "\xff".
std::string ToDot(const Picture& picture);

}  // namespace graphport::view
