#include "graphport/converters/mapping/batches.h"

#include <algorithm>
#include <iterator>

#include "graphport/converters/io/parallel.h"

namespace graphport {

void EncodeInBatches(size_t count, std::vector<wire::Writer>& runs,
                     absl::FunctionRef<void(size_t, int, wire::Writer&)> encode) {
  constexpr size_t kRunSize = 96 << 10;
  std::vector<std::vector<wire::Writer>> batches((count + kNodesPerBatch - 1) / kNodesPerBatch);
  ParallelFor(batches.size(), [&](size_t batch, int worker) {
    const size_t end = std::min(count, (batch + 1) * kNodesPerBatch);
    for (size_t index = batch * kNodesPerBatch; index < end;) {
      wire::Writer& writer = batches[batch].emplace_back();
      while (index < end && writer.size() < kRunSize) encode(index++, worker, writer);
      writer.ShrinkToFit();
    }
  });
  for (std::vector<wire::Writer>& batch : batches) {
    std::ranges::move(batch, std::back_inserter(runs));
  }
}

}  // namespace graphport
