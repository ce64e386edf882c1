#include "graphport/converters/ops/rules.h"

namespace graphport::ops {

void AddTextRules(Rules& /*rules*/) {}

}  // namespace graphport::ops
