// Compares models that cannot be compared as they are, by converting the one on `side`.
//
// A note says so. If the conversion fails, they are compared as they are after all.
#pragma once

#include "graphport/tools/inspect/diff/diff.h"
#include "graphport/tools/inspect/diff/pairing.h"

namespace graphport::diffing {

DiffReport DiffAsTheyAre(const Model& a, const Model& b, const DiffOptions& options);

DiffReport DiffAcrossFamilies(const Model& a, const Model& b, Side side,
                              const DiffOptions& options);

// The other model is from GE's ONNX-shaped view, which holds only a part of a model.
DiffReport DiffAsViews(const Model& a, const Model& b, Side side, const DiffOptions& options);

// The same for a view of level 3, which has only names, operators and edges.
DiffReport DiffAsBareViews(const Model& a, const Model& b, Side side, const DiffOptions& options);

}  // namespace graphport::diffing
