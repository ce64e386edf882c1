#include "graphport/converters/ops/rules.h"

namespace graphport::ops {

void AddAttentionRules(Rules& /*rules*/) {}

}  // namespace graphport::ops
