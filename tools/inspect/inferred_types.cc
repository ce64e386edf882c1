#include "graphport/tools/inspect/inferred_types.h"

#include "graphport/ir/verifier.h"
#include "graphport/tools/pipeline/infer_shapes.h"

namespace graphport {

std::optional<Model> WithInferredTypes(const Model& model) {
  if (model.family() != Family::kOnnx || !Verify(model).empty()) return std::nullopt;
  Model typed = model;
  InferShapes(typed).status().IgnoreError();
  return typed;
}

}  // namespace graphport
