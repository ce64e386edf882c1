#include "graphport/converters/ops/rules/windows.h"

#include <algorithm>

#include "graphport/converters/ops/idioms.h"

namespace graphport::ops {
namespace {

// Far above any real window, and low enough that products of two cannot overflow.
constexpr int64_t kLargestExtent = INT32_MAX;

bool IsModest(const Ints& values, int64_t least) {
  return std::ranges::all_of(
      values, [&](int64_t value) { return value >= least && value <= kLargestExtent; });
}

// Nothing if it depends on a size that is not known.
std::optional<Ints> SamePads(const Window& window, Value x) {
  const size_t rank = window.kernel.size();
  Ints pads(2 * rank);
  for (size_t i = 0; i < rank; ++i) {
    const Dim dim = x.dim(static_cast<int64_t>(i) + 2);
    const int64_t stride = window.strides[i];
    if (!dim.known() && stride != 1) return std::nullopt;
    const int64_t last_step = dim.known() && dim.size % stride != 0 ? dim.size % stride : stride;
    const int64_t total =
        std::max<int64_t>(0, ((window.kernel[i] - 1) * window.dilations[i]) + 1 - last_step);
    pads[i] = window.auto_pad == "SAME_UPPER" ? total / 2 : total - (total / 2);
    pads[i + rank] = total - pads[i];
  }
  return pads;
}

}  // namespace

std::string_view ChannelsFirst(size_t spatial_rank) {
  Require(spatial_rank == 2 || spatial_rank == 3, "GE has no window over ", spatial_rank, " axes");
  return spatial_rank == 2 ? "NCHW" : "NCDHW";
}

std::string_view ConvolutionLayout(Op& op, Value x) {
  op.Ignore({"data_format"});
  return x.layout() != "ND" ? x.layout() : op.String("data_format");
}

std::string_view DeclaredLayout(Op& op, Value x) {
  // NCHW also labels tensors of other ranks, when nobody has set a layout.
  const bool is_described = x.layout() != "ND" && (!x.has_rank() || x.rank() == x.layout().size());
  if (!is_described) return op.String("data_format");
  Require(!op.Has("data_format") || op.String("data_format") == x.layout(),
          "its data_format is not its input's layout ", x.layout());
  return x.layout();
}

Ints SpatialEntries(const Ints& list, std::string_view layout, std::string_view name) {
  Require(list.size() == layout.size(), "its ", name, " need ", layout.size(), " entries");
  Ints ordered;
  for (const int64_t axis : LayoutPermutation(layout, ChannelsFirst(layout.size() - 2)))
    ordered.push_back(list[axis]);
  Require(ordered[0] == 1 && ordered[1] == 1, "its ", name, " act on the batch or the channels");
  return {ordered.begin() + 2, ordered.end()};
}

Ints PadsAsPairs(const Ints& onnx_pads) {
  const size_t rank = onnx_pads.size() / 2;
  Ints pairs;
  for (size_t i = 0; i < rank; ++i) pairs.insert(pairs.end(), {onnx_pads[i], onnx_pads[i + rank]});
  return pairs;
}

Ints PadsFromPairs(const Ints& pairs) {
  Require(pairs.size() % 2 == 0, "its pads do not come in pairs");
  Ints pads(pairs.size());
  for (size_t i = 0; i < pairs.size(); ++i) pads[(i / 2) + (i % 2 * pairs.size() / 2)] = pairs[i];
  return pads;
}

Window Window::Widened() const {
  return {Concatenated({1}, kernel), Concatenated({1}, strides), Concatenated({1}, dilations),
          PadsFromPairs(Concatenated({0, 0}, PadsAsPairs(pads))), auto_pad};
}

Window ReadWindow(Op& op, Value x, const Ints& kernel) {
  const size_t rank = kernel.size();
  Window window{kernel, op.IntList("strides", Ints(rank, 1)),
                op.IntList("dilations", Ints(rank, 1)), op.IntList("pads", Ints(2 * rank, 0)),
                op.String("auto_pad")};
  Require(window.strides.size() == rank && window.dilations.size() == rank &&
              window.pads.size() == 2 * rank && IsModest(kernel, 1) &&
              IsModest(window.strides, 1) && IsModest(window.dilations, 1) &&
              IsModest(window.pads, 0),
          "its window is malformed");
  if (window.auto_pad == "NOTSET" || window.auto_pad.empty()) {
    window.auto_pad = "NOTSET";
    return window;
  }
  Require(window.auto_pad == "VALID" || window.auto_pad == "SAME_UPPER" ||
              window.auto_pad == "SAME_LOWER",
          "its auto_pad is not one of ONNX's");
  Require(AllEqual(window.pads, 0), "it has both pads and auto_pad");
  if (const std::optional<Ints> pads =
          window.auto_pad == "VALID" ? window.pads : SamePads(window, x)) {
    window.pads = *pads;
    window.auto_pad = "NOTSET";
  }
  return window;
}

}  // namespace graphport::ops
