#include "graphport/converters/ops/rules.h"

namespace graphport::ops {

void AddRecurrentRules(Rules& /*rules*/) {}

}  // namespace graphport::ops
