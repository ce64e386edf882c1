#include "graphport/converters/mapping/node_checks.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "graphport/converters/io/parallel.h"

namespace graphport {

absl::Status CheckEachNode(
    const Model& model, absl::FunctionRef<absl::Status(const Graph&, NodeId, int worker)> check) {
  constexpr size_t kBatchSize = 4096;
  std::vector<std::pair<GraphId, NodeId>> places;
  for (const GraphId graph : model.graphs()) {
    places.emplace_back(graph, kNoNode);
    for (const NodeId id : model.graph(graph).nodes()) places.emplace_back(graph, id);
  }
  std::vector<absl::Status> results((places.size() + kBatchSize - 1) / kBatchSize);
  ParallelFor(results.size(), [&](size_t batch, int worker) {
    for (const auto& [graph, id] : absl::MakeSpan(places).subspan(batch * kBatchSize, kBatchSize)) {
      if (absl::Status status = check(model.graph(graph), id, worker); !status.ok()) {
        results[batch] = std::move(status);
        return;
      }
    }
  });
  const auto failure = std::ranges::find(results, false, &absl::Status::ok);
  return failure != results.end() ? *failure : absl::OkStatus();
}

}  // namespace graphport
