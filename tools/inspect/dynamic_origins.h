// Where sizes that are unknown before a model runs come from.
#pragma once

#include "graphport/ir/finding.h"
#include "graphport/ir/model.h"

namespace graphport {

// The root's inputs with an unknown size or rank, and the nodes that give such a value without
// having taken one or its sizes. Where the file records no shape, the operator decides; nothing
// is inferred. The message is the value's type, or the reason.
Findings DynamicShapeOrigins(const Model& model);

}  // namespace graphport
