#include "graphport/converters/ops/inference_guards.h"

#include <utility>

namespace graphport::ops {

void GuardInference(std::string_view type, const Values& inputs, Attributes attributes,
                    size_t output_count) {
  const auto has_input = [&](size_t i) { return i < inputs.size() && inputs[i]; };
  if (type == "Attention") {
    for (const std::string_view heads : {"q_num_heads", "kv_num_heads"}) {
      Require(attributes.Get<int64_t>(heads).value_or(1) > 0, "its ", heads, " is not positive");
    }
  } else if (type == "LayerNormalization" && has_input(0) && inputs[0].has_rank()) {
    const int64_t axis = attributes.Get<int64_t>("axis").value_or(-1);
    Require(axis >= -inputs[0].rank() && axis <= inputs[0].rank(), "its axis ", axis,
            " is out of range");
  } else if (type == "Split") {
    const int64_t count = attributes.Get<int64_t>("num_outputs").value_or(output_count);
    Require(std::cmp_equal(count, output_count), "it has ", output_count,
            " outputs, but its num_outputs is ", count);
  } else if (type == "SplitToSequence" && has_input(1) && inputs[1].has_rank() &&
             inputs[1].rank() == 0) {
    const std::optional<Ints> size = inputs[1].KnownInts();
    Require(!size || (*size)[0] > 0, "the size of its parts is not positive");
  }
}

}  // namespace graphport::ops
