// Compares models of two families by translating one of them.
#pragma once

#include "graphport/tools/inspect/diff/diff.h"
#include "graphport/tools/inspect/diff/pairing.h"

namespace graphport::diffing {

DiffReport DiffAsTheyAre(const Model& a, const Model& b, const DiffOptions& options);

// Translates the model on the side `translated`. If that fails, it says so in a note and compares
// the two as they are.
DiffReport DiffAcrossFamilies(const Model& a, const Model& b, Side translated,
                              const DiffOptions& options);

}  // namespace graphport::diffing
