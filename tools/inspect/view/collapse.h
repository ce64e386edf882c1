// Makes a picture small enough to lay out and to read.
#pragma once

#include <cstddef>

#include "graphport/tools/inspect/view/picture.h"

namespace graphport::view {

// Changes nothing if the picture has at most `max_boxes` boxes, and not too many arrows for them.
// Otherwise groups of boxes become one each, and as a last resort the lighter arrows are left out.
void Collapse(Picture& picture, size_t max_boxes);

}  // namespace graphport::view
