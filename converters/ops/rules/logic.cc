#include "graphport/converters/ops/rules.h"

namespace graphport::ops {

void AddLogicRules(Rules& /*rules*/) {}

}  // namespace graphport::ops
