#include "graphport/converters/ops/rules.h"

namespace graphport::ops {

void AddIndexingRules(Rules& /*rules*/) {}

}  // namespace graphport::ops
