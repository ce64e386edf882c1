#include "graphport/converters/ops/rules.h"

namespace graphport::ops {

void AddDetectionRules(Rules& /*rules*/) {}

}  // namespace graphport::ops
