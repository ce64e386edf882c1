// A pass, and the manager that runs a list of them.
#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "graphport/ir/model.h"

namespace graphport {

struct Pass {
  std::string_view name;
  std::string_view summary;
  // Works on the root and on every subgraph, keeps no state, and says whether it changed anything.
  // After an error the model may be half changed; RunPasses undoes that.
  std::function<absl::StatusOr<bool>(Model&)> run;
};

struct PassResult {
  std::string_view name;
  bool changed = false;
  double seconds = 0;  // Of the pass alone.
};

using PassObserver = std::function<absl::Status(const PassResult& result, const Model& model)>;

// Verifies the model before the first pass and after each that changes it. An error names the pass,
// and leaves the model as it was before all of them. `after_each` may dump the model.
absl::StatusOr<std::vector<PassResult>> RunPasses(Model& model, absl::Span<const Pass> passes,
                                                  const PassObserver& after_each = {});

// Runs `run` on each graph of the model that is not erased by then.
absl::StatusOr<bool> ForEachGraph(Model& model,
                                  absl::FunctionRef<absl::StatusOr<bool>(Graph&)> run);

}  // namespace graphport
