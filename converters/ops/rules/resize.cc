#include "graphport/converters/ops/rules.h"

namespace graphport::ops {

void AddResizeRules(Rules& /*rules*/) {}

}  // namespace graphport::ops
