// Adds to a picture the nodes that only an earlier model has.
#pragma once

#include "absl/functional/function_ref.h"
#include "graphport/tools/inspect/diff/diff.h"
#include "graphport/tools/inspect/view/picture.h"

namespace graphport::view {

// `box_of` gives the box of a node of the later model, or none. Unless the picture `shows_all`,
// only the nodes that were joined to what it shows are added.
void AddRemovedNodes(const Model& earlier, const DiffReport& diff,
                     absl::FunctionRef<BoxId(NodePlace)> box_of, bool shows_all, Picture& picture);

}  // namespace graphport::view
