#include "graphport/converters/ops/rules.h"

namespace graphport::ops {

void AddLossRules(Rules& /*rules*/) {}

}  // namespace graphport::ops
