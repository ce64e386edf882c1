#include "graphport/tools/pipeline/translation.h"

#include <utility>

#include "absl/status/status_macros.h"
#include "graphport/passes/cleanup/expansion.h"
#include "graphport/passes/control_flow/raise.h"
#include "graphport/passes/pass.h"

namespace graphport {

absl::StatusOr<TranslateReport> RaiseAndTranslate(Model& model, Family target,
                                                  const TranslateOptions& options) {
  // Translate finds out too, but only by running into the limit.
  if (model.family() == Family::kOnnx && target == Family::kGe &&
      options.mode != TranslateMode::kNone) {
    ABSL_RETURN_IF_ERROR(CheckExpansion(model, SparseTensors::kBecomeDense));
  }
  if (target != Family::kOnnx || options.mode == TranslateMode::kNone || !HasDataflowControl(model))
    return Translate(model, target, options);
  // Even `known` cannot go on without it: translation drops the control edges of constants, and
  // those say which branch the constants are in.
  Model raised = model;
  ABSL_RETURN_IF_ERROR(RunPasses(raised, {{"raise-control-flow", "", RaiseControlFlow}}).status())
          .SetAppend()
      << "\n--translate none carries the whole model instead.";
  ABSL_ASSIGN_OR_RETURN(TranslateReport report, Translate(raised, target, options));
  model = std::move(raised);
  return report;
}

}  // namespace graphport
