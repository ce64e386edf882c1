#include "graphport/converters/ops/rules.h"

namespace graphport::ops {

void AddReductionRules(Rules& /*rules*/) {}

}  // namespace graphport::ops
