#include "graphport/tools/pipeline/inline_onnx_calls.h"

#include <algorithm>

#include "graphport/converters/ops/onnx_schemas.h"
#include "graphport/passes/cleanup/inline_calls.h"

namespace graphport {

absl::StatusOr<bool> InlineCallsWithSchemas(Model& model) {
  ops::OnnxSchemas schemas(model.pool());
  return InlineCallsAcrossOpsets(model, [&](const Node& node, int64_t one, int64_t other) {
    if (!node.dialect.empty() || std::max(one, other) > INT32_MAX) return false;
    const ops::OnnxSchema* const first = schemas.Find(node.type, static_cast<int>(one));
    const ops::OnnxSchema* const second = schemas.Find(node.type, static_cast<int>(other));
    return first != nullptr && second != nullptr && first->since == second->since;
  });
}

}  // namespace graphport
