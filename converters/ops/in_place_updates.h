// GE operators that write into an input: those with an output of the same name.
#pragma once

#include <cstddef>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "graphport/converters/ops/ge_signatures.h"
#include "graphport/ir/graph.h"

namespace graphport::ops {

struct InPlaceUpdate {
  ValueId overwritten;
  size_t output;  // What readers that come later see instead.
};

// The values whose memory is also read as another value, after the updates so far.
using Aliases = absl::flat_hash_set<std::pair<NodeId, size_t>>;

// Refuses the node unless edges place every other reader before or after it, and the update does
// not outlive the run.
std::vector<InPlaceUpdate> FindInPlaceUpdates(const Graph& graph, NodeId id,
                                              const GeSignature& signature, Aliases& aliases);

}  // namespace graphport::ops
