// Takes out of an extracted part what still refers to the rest of the model.
#pragma once

#include <vector>

#include "graphport/ir/model.h"

namespace graphport {

// `copies` has, for each node of `source`, its copy in the root of `part` or none.
void DropStaleReferences(const Graph& source, const std::vector<NodeId>& copies, Model& part);

// A GE descriptor without its ties to an owner, a variable or another slot's memory. Any other
// type, or null, stays as it is.
const Type* AsBoundaryType(const Type* type, Pool& pool);

}  // namespace graphport
