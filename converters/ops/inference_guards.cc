#include "graphport/converters/ops/inference_guards.h"

#include <algorithm>
#include <array>
#include <utility>

#include "graphport/converters/ops/value_state.h"

namespace graphport::ops {
namespace {

constexpr int64_t kMaxRank = 1024;
// The length of their last input becomes a rank, even if its values are unknown.
constexpr auto kTakeShape = std::to_array<std::string_view>(
    {"AffineGrid", "CenterCropPad", "Col2Im", "ConstantOfShape", "Expand", "Reshape", "Resize"});

}  // namespace

void GuardInference(std::string_view type, const Values& inputs, Attributes attributes,
                    size_t output_count) {
  // A Gather can double a rank.
  for (const Value& input : inputs) {
    const Type* const given = input ? input.state().type : nullptr;
    const int64_t rank = given != nullptr && given->shape ? std::ssize(*given->shape) : 0;
    Require(rank <= kMaxRank, "its input has ", rank, " axes, and the limit is ", kMaxRank);
  }
  const auto has_input = [&](size_t i) { return i < inputs.size() && inputs[i]; };
  if (std::ranges::count(kTakeShape, type) != 0 && has_input(inputs.size() - 1)) {
    const Value shape = inputs.back();
    const int64_t rank = shape.has_rank() && shape.rank() == 1 ? shape.dim(0).size : 0;
    Require(rank <= kMaxRank, "its shape has ", rank, " axes, and the limit is ", kMaxRank);
  } else if (type == "Attention") {
    for (const std::string_view heads : {"q_num_heads", "kv_num_heads"}) {
      // Inference reads an attribute of another kind as 0.
      Require(!attributes.Has(heads) || attributes.Get<int64_t>(heads).value_or(0) > 0, "its ",
              heads, " is not positive");
    }
  } else if (type == "DepthToSpace") {
    // Inference divides by its square.
    const int64_t size = attributes.Get<int64_t>("blocksize").value_or(1);
    Require(size <= INT32_MAX, "its blocksize ", size, " is out of range");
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
