// Brings the parts of a GE graph that mirror its structure up to date.
#pragma once

#include "graphport/ir/model.h"

namespace graphport::ge_io {

// For an edited graph: makes names unique, and rewrites or drops consumer ranks, constant hints and
// references to nodes by name. Afterwards it counts as not edited.
void Prepare(Graph& graph);

// The same for every graph, and makes the names of subgraphs unique.
void Prepare(Model& model);

}  // namespace graphport::ge_io
