#include "graphport/converters/ops/kernel_gaps.h"

#include <algorithm>
#include <array>

namespace graphport::ops {
namespace {

using enum ElementType;

template <typename... Elements>
constexpr uint64_t SetOf(Elements... elements) {
  return ((uint64_t{1} << static_cast<int>(elements)) | ...);
}

struct KernelGap {
  std::string_view type;
  uint64_t elements;
};

constexpr uint64_t kShort = SetOf(kInt16, kUint16);
constexpr uint64_t kUnordered = kShort | SetOf(kBool, kUint32);
constexpr uint64_t kNarrow = kShort | SetOf(kInt8, kUint8, kUint32);
// Sums, products and copies have the same bits whether or not the type has a sign.
constexpr uint64_t kUncommon = kNarrow | SetOf(kUint64);
constexpr auto kKernelGaps = std::to_array<KernelGap>({
    {"ArgMax", kUnordered},
    {"ArgMin", kUnordered},
    {"Clip", kShort},
    {"CumProd", kUncommon},
    {"CumSum", kUncommon},
    {"Einsum", kUncommon},
    {"Max", kShort | SetOf(kBool)},
    {"Min", kShort | SetOf(kBool)},
    {"Mul", SetOf(kBool)},
    {"Pad", kShort},
    {"Pow", kNarrow},
    {"ReduceL1", kNarrow},
    {"ReduceMax", kUnordered},
    {"ReduceMean", kNarrow},
    {"ReduceMin", kUnordered},
    {"ReduceProd", kUncommon},
    {"ReduceSum", kUncommon},
    {"ReduceSumSquare", kUncommon},
    {"Resize", kShort},
    {"TopK", SetOf(kUint16, kUint32)},
    {"Where", (kUncommon & ~SetOf(kUint8)) | SetOf(kBool)},
});

// All others compute in float32.
constexpr auto kTakingBfloat16 = std::to_array<std::string_view>(
    {"BitCast", "Cast", "Compress", "Concat", "Flatten", "Gather", "GatherElements", "GatherND",
     "Identity", "Reshape", "ReverseSequence", "SequenceConstruct", "Shape", "Slice", "Split",
     "SplitToSequence", "Squeeze", "Transpose", "Unsqueeze"});

}  // namespace

std::optional<Widening> WideningFor(std::string_view type, const Values& inputs) {
  const size_t first = type == "Where" ? 1 : 0;
  if (first >= inputs.size() || !inputs[first] || !inputs[first].type()->is_tensor())
    return std::nullopt;
  const ElementType element = inputs[first].element();
  if (element == kBfloat16 && std::ranges::count(kTakingBfloat16, type) == 0)
    return Widening{first, element, kFloat32};
  const auto* const gap = std::ranges::find(kKernelGaps, type, &KernelGap::type);
  if (gap == kKernelGaps.end() || (gap->elements & SetOf(element)) == 0) return std::nullopt;
  return Widening{first, element, BitWidth(element) < 32 ? kInt32 : kInt64};
}

}  // namespace graphport::ops
