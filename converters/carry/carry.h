// Carries nodes of one family through a file of the other, so that they come back unchanged.
//
// A carried node keeps its edges, its simple attributes and its tensors in the host's own form.
// Everything else goes in the attributes of labels.h. A carried graph gains one node, which holds
// what belongs to the graph, and in the root what belongs to the model.
#pragma once

#include "graphport/ir/finding.h"
#include "graphport/ir/model.h"

namespace graphport {

// Afterwards every node and graph is of the family `host`.
void Pack(Model& model, Family host);

// Restores what Pack changed, and reports labels that are damaged.
void Unpack(Model& model, Findings& findings);

}  // namespace graphport
