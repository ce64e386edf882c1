// What the rule tables cover.
#pragma once

#include <string>
#include <vector>

#include "graphport/ir/family.h"

namespace graphport {

struct OperatorMapping {
  std::string type;
  std::string result;  // Empty for a standard ONNX operator that cannot be translated.
  bool is_inferred = false;
};

// By type: every standard ONNX operator, or every GE operator that has a rule.
std::vector<OperatorMapping> ListOperators(Family from);

// The content of docs/operators.md.
std::string OperatorsPage();

}  // namespace graphport
