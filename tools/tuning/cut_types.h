// The types that the values of a root graph have where they are cut.
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "graphport/ir/model.h"

namespace graphport::tuning {

class CutTypes {
 public:
  // GE's are as declared. ONNX's are also inferred, which leaves the model's nodes alone.
  static absl::StatusOr<CutTypes> Of(Model& model);

  const Type* operator[](ValueId value) const;
  bool CanCut(ValueId value) const;

 private:
  explicit CutTypes(const Graph& graph) : graph_(&graph) {}

  const Graph* graph_;
  std::vector<absl::Span<const Type*>> inferred_;  // By node; empty for GE.
};

}  // namespace graphport::tuning
