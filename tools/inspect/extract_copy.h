// Copies a selected part into a new model, and gives it inputs and a list of results.
#pragma once

#include <utility>
#include <vector>

#include "graphport/tools/inspect/selection.h"

namespace graphport {

struct PartCopy {
  Model model;
  // Each with the value that it stands for in the selected graph. The part's cuts come first.
  std::vector<std::pair<ValueId, NodeId>> inputs;
  std::vector<std::pair<ValueId, SlotId>> results;
};

// The boundary has the types that the model declares, and the copy has all its functions.
PartCopy CopyPart(const Model& model, const SelectedPart& part);

}  // namespace graphport
