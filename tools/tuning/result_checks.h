// Whether what a tuner made of a part may take its place.
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "graphport/tools/runtime/comparison.h"
#include "graphport/tools/runtime/timing.h"
#include "graphport/tools/tuning/part_runs.h"

namespace graphport::tuning {

// The same boundary and opsets. The result must have the part's record.
absl::Status CheckInterface(const Model& part, const Model& result);

// The same outputs as in `run`, which is the part's.
absl::Status CheckValues(const PartRun& run, const Model& result,
                         const std::vector<InputShape>& shapes,
                         const runtime::Tolerance& tolerance);

// With ONNX Runtime's own optimisation, as users would run them.
absl::StatusOr<runtime::Race> RaceParts(const PartRun& run, const Model& part, const Model& result,
                                        const std::vector<InputShape>& shapes);

}  // namespace graphport::tuning
