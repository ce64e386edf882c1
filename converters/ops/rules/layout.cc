#include "graphport/converters/ops/rules.h"

namespace graphport::ops {

void AddLayoutRules(Rules& /*rules*/) {}

}  // namespace graphport::ops
