#include "graphport/converters/ops/rules.h"

namespace graphport::ops {

void AddQuantisationRules(Rules& /*rules*/) {}

}  // namespace graphport::ops
