// Finds the graphs and nodes of one model in another.
#pragma once

#include "graphport/tools/inspect/diff/pairing.h"

namespace graphport::diffing {

// By names first, then by GE's record of origins, then by structure. Subgraphs follow their owners.
Pairing Match(const Outline& a, const Outline& b);

// Settles those of `open`, which are nodes of A, that some of `candidates` record as their origins.
void MatchByOrigins(Pairing& pairing, const Items& open, const Items& candidates);

// GE names a fused kernel by joining the names of its nodes, which also shows in a dump that has no
// string attributes.
void MatchByJoinedNames(Pairing& pairing, Both<Items>& open);

// Pairs the open nodes of two graphs by their content and their neighbours.
void MatchByStructure(Pairing& pairing, Both<GraphId> graphs, Both<Items>& open);

}  // namespace graphport::diffing
