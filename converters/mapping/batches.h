// Encodes a graph's nodes on all cores.
#pragma once

#include <vector>

#include "absl/functional/function_ref.h"
#include "graphport/converters/wire/writer.h"

namespace graphport {

// So many items or fewer are encoded on the calling thread.
inline constexpr size_t kNodesPerBatch = 1024;

// Calls `encode(index, worker, writer)` for each index below `count`, and appends the writers to
// `runs` in order. Each holds a modest amount, unless a single item is large.
void EncodeInBatches(size_t count, std::vector<wire::Writer>& runs,
                     absl::FunctionRef<void(size_t, int, wire::Writer&)> encode);

}  // namespace graphport
