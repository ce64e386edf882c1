#include "graphport/converters/ops/rules.h"

namespace graphport::ops {

void AddControlFlowRules(Rules& /*rules*/) {}

}  // namespace graphport::ops
