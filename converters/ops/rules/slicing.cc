#include "graphport/converters/ops/rules.h"

namespace graphport::ops {

void AddSlicingRules(Rules& /*rules*/) {}

}  // namespace graphport::ops
