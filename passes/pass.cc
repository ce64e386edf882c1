#include "graphport/passes/pass.h"

#include <chrono>
#include <utility>

#include "absl/status/status_macros.h"
#include "graphport/ir/verifier.h"

namespace graphport {

absl::StatusOr<std::vector<PassResult>> RunPasses(Model& model, absl::Span<const Pass> passes,
                                                  const PassObserver& after_each) {
  std::vector<PassResult> results;
  if (passes.empty()) return results;
  ABSL_RETURN_IF_ERROR(ToStatus(Verify(model))).SetPrepend() << "before the first pass: ";
  Model copy = model;
  for (const Pass& pass : passes) {
    const auto start = std::chrono::steady_clock::now();
    ABSL_ASSIGN_OR_RETURN(const bool changed, pass.run(copy), _.SetPrepend() << pass.name << ": ");
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    if (changed) {
      ABSL_RETURN_IF_ERROR(ToStatus(Verify(copy))).SetPrepend()
          << "the pass " << pass.name << " broke the model: ";
    }
    results.push_back({pass.name, changed, elapsed.count()});
    if (after_each) {
      ABSL_RETURN_IF_ERROR(after_each(results.back(), copy));
    }
  }
  model = std::move(copy);
  return results;
}

absl::StatusOr<bool> ForEachGraph(Model& model,
                                  absl::FunctionRef<absl::StatusOr<bool>(Graph&)> run) {
  bool changed = false;
  for (const GraphId id : model.graphs()) {
    if (!model.contains(id)) continue;
    ABSL_ASSIGN_OR_RETURN(const bool changed_this, run(model.graph(id)));
    changed |= changed_this;
  }
  return changed;
}

}  // namespace graphport
