// Work on several parts at once.
#pragma once

#include <vector>

#include "absl/status/status.h"
#include "graphport/converters/io/parallel.h"

namespace graphport::tuning {

// The error is that of the lowest index, so it does not depend on the threads.
inline absl::Status InParallel(size_t count, absl::FunctionRef<absl::Status(size_t index)> work) {
  std::vector<absl::Status> statuses(count);
  ParallelFor(count, [&](size_t index, int /*worker*/) { statuses[index] = work(index); });
  absl::Status first;
  for (const absl::Status& status : statuses) first.Update(status);
  return first;
}

}  // namespace graphport::tuning
