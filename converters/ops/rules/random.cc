#include "graphport/converters/ops/rules.h"

namespace graphport::ops {

void AddRandomRules(Rules& /*rules*/) {}

}  // namespace graphport::ops
