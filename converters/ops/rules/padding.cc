#include "graphport/converters/ops/rules.h"

namespace graphport::ops {

void AddPaddingRules(Rules& /*rules*/) {}

}  // namespace graphport::ops
