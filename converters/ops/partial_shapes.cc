#include "graphport/converters/ops/partial_shapes.h"

namespace graphport::ops {

std::optional<std::vector<Dim>> PartialShapeOf(const OpCall& call) {
  constexpr int64_t kMostAxes = 64;
  const std::string_view type = call.type;
  if (type != "Split" && type != "Squeeze" && type != "Unsqueeze") return std::nullopt;
  if (call.inputs.size() != 2 || !call.inputs[1] || !call.inputs[0].has_rank()) return std::nullopt;
  const Value x = call.inputs[0];
  if (type == "Split") {
    std::vector<Dim> dims(x.shape().begin(), x.shape().end());
    dims[x.Axis(call.attributes.Get<int64_t>("axis").value_or(0))] = {};
    return dims;
  }
  const int64_t count = ElementCount(*call.inputs[1].type()).value_or(0);
  if (count == 0 || count > (type == "Squeeze" ? x.rank() : kMostAxes)) return std::nullopt;
  return std::vector<Dim>(x.rank() + (type == "Squeeze" ? -count : count));
}

}  // namespace graphport::ops
