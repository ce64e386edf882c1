#include "graphport/tools/pipeline/translation.h"

namespace graphport {

absl::StatusOr<TranslateReport> RaiseAndTranslate(Model& model, Family target,
                                                  const TranslateOptions& options) {
  return Translate(model, target, options);
}

}  // namespace graphport
