// Restores what the view shows only in part: a graph's inputs and outputs, and its owner.
#pragma once

#include <string>
#include <vector>

#include "graphport/ir/finding.h"
#include "graphport/ir/model.h"

namespace graphport::ge_view {

// A graph's `input` and `output` lists: a ValueInfoProto each, which has the name of a node.
struct ListedNodes {
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
};

// `lists` has an entry for each graph, in order.
void RestoreLinks(const std::vector<ListedNodes>& lists, Model& model, Findings& findings);

}  // namespace graphport::ge_view
