#include "graphport/ir/node.h"

namespace graphport {

Role GeRoleOf(std::string_view type) {
  if (type == "Data" || type == "RefData" || type == "AippData" || type == "AnnData") {
    return Role::kInput;
  }
  if (type == "Const" || type == "Constant" || type == "FileConstant") return Role::kConstant;
  return type == "NetOutput" ? Role::kOutput : Role::kOperator;
}

std::string_view OperatorType(const Node& node) {
  if (node.type != "FrameworkOp" || node.family() != Family::kGe) return node.type;
  return node.attributes.Get<std::string_view>("original_type").value_or(node.type);
}

}  // namespace graphport
