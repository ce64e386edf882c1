// Turns a selected part of a model into a picture.
#pragma once

#include "graphport/tools/inspect/diff/diff.h"
#include "graphport/tools/inspect/view/picture.h"
#include "graphport/tools/inspect/view/view.h"

namespace graphport::view {

struct Subject {
  const Model& model;
  const SelectedPart& part;
  bool is_whole;  // Whether the part is all of its graph.
  const ViewOptions& options;
  const DiffReport* diff;  // From `options.earlier` to `model`, or null.
};

// Constants become lines in the boxes that read them, and captures become arrows into clusters.
Picture Gather(const Subject& subject);

}  // namespace graphport::view
