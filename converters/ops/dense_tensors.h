// GE has no sparse tensors.
#pragma once

#include "graphport/ir/pool.h"

namespace graphport::ops {

// Refuses indices out of range, and a result over 2 GB.
const Tensor* Densify(const SparseTensor& sparse, Pool& pool);

}  // namespace graphport::ops
