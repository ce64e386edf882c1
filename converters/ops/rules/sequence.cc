#include "graphport/converters/ops/rules.h"

namespace graphport::ops {

void AddSequenceRules(Rules& /*rules*/) {}

}  // namespace graphport::ops
