#include <algorithm>

#include "graphport/converters/ops/idioms.h"
#include "graphport/converters/ops/rules.h"

namespace graphport::ops {
namespace {

// AccumulateNV2 does not promise to broadcast.
void SumToGe(Op& op) {
  const Values terms = op.Inputs();
  const bool are_alike = std::ranges::all_of(
      terms, [&](const Value& term) { return term.is_static() && term.type() == terms[0].type(); });
  if (are_alike) return op.ReturnGe("AccumulateNV2", terms, {{"N", terms.size()}});
  Value sum = terms[0];
  for (size_t i = 1; i < terms.size(); ++i) sum = op.Onnx("Add", {sum, terms[i]});
  op.Return(sum);
}

void SumToOnnx(Op& op) {
  const Values terms = op.Inputs("x");
  Require(op.Int("N") == terms.size(), "its N is not the number of its inputs");
  op.Return(op.Onnx("Sum", terms));
}

}  // namespace

void AddArithmeticRules(Rules& rules) {
  for (const std::string_view type : {"Add", "Sub", "Mul"}) rules.Same(type, type);
  rules.FromOnnx("Sum", "AccumulateNV2, or Add", SumToGe);
  rules.FromGe("AccumulateNV2", "Sum", SumToOnnx);
  rules.FromGe("AddN", "Sum", SumToOnnx);
}

}  // namespace graphport::ops
