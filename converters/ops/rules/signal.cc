#include "graphport/converters/ops/rules.h"

namespace graphport::ops {

void AddSignalRules(Rules& /*rules*/) {}

}  // namespace graphport::ops
