// Runs independent pieces of work on all cores.
#pragma once

#include <cstddef>

#include "absl/functional/function_ref.h"

namespace graphport {

// The usable cores, at most 8, or the environment variable GRAPHPORT_THREADS if it is set.
int ThreadCount();

// Calls `work(index, worker)` for each index below `count`, starting them in ascending order.
// `worker` is below ThreadCount(), and no two calls with one `worker` overlap. An exception stops
// further calls from starting, and is thrown again here.
void ParallelFor(size_t count, absl::FunctionRef<void(size_t index, int worker)> work);

}  // namespace graphport
