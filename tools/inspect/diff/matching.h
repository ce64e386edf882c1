// Finds the graphs and nodes of one model in another.
#pragma once

#include "graphport/tools/inspect/diff/pairing.h"

namespace graphport::diffing {

// By names first, then by GE's record of origins, then by structure. Subgraphs follow their owners.
Pairing Match(const Outline& a, const Outline& b);

// Settles those of `open`, which are nodes of A, that some of `candidates` record as their origins.
void MatchByOrigins(Pairing& pairing, const Items& open, const Items& candidates);

// Pairs the open nodes of two graphs by their content and their neighbours.
void MatchByStructure(Pairing& pairing, Both<GraphId> graphs, Both<Items>& open);

}  // namespace graphport::diffing
