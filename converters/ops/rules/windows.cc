#include "graphport/converters/ops/rules/windows.h"

#include <algorithm>

#include "graphport/converters/ops/idioms.h"
#include "graphport/converters/ops/rules/formulas.h"

namespace graphport::ops {
namespace {

// Far above any real window, and low enough that products of two cannot overflow.
constexpr int64_t kLargestExtent = INT32_MAX;

bool IsModest(const Ints& values, int64_t least) {
  return std::ranges::all_of(
      values, [&](int64_t value) { return value >= least && value <= kLargestExtent; });
}

// How many cells there are from the start of the last window on. The most, for an unknown size.
int64_t LastStep(Dim dim, int64_t stride) {
  return dim.known() && dim.size % stride != 0 ? dim.size % stride : stride;
}

// What SAME adds to the spatial axes, computed at run time, in the order of ONNX's pads.
Values RunTimeSamePads(Builder& builder, Value x, const Window& window) {
  Ints reaches;
  for (size_t i = 0; i < window.rank(); ++i) reaches.push_back(window.extent(i) - 1);
  const Value last = WithNumber(builder, "Sub", SpatialSizes(builder, x, window.rank()), 1);
  const Value spare = builder.Onnx("Mod", {last, builder.Int64s(window.strides)});
  const Value total =
      WithNumber(builder, "Max", builder.Onnx("Sub", {builder.Int64s(reaches), spare}), 0);
  const Value half = WithNumber(builder, "Div", total, 2);
  const Value rest = builder.Onnx("Sub", {total, half});
  return window.auto_pad == "SAME_UPPER" ? Values{half, rest} : Values{rest, half};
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

Value RequireChannelsFirst(Value x) {
  Require(x.layout() == "ND" || (x.layout().starts_with("NC") && !x.layout().starts_with("NC1")),
          "the layout ", x.layout(), " is not supported");
  return x;
}

Ints SpatialEntries(const Ints& list, std::string_view layout, std::string_view name,
                    int64_t neutral) {
  const Ints order = LayoutPermutation(layout, ChannelsFirst(layout.size() == 5 ? 3 : 2));
  const size_t rank = order.size() - 2;
  if (list.size() == rank) return list;
  if (list.size() == 1) return Ints(rank, list[0]);
  Require(list.size() == order.size(), "its ", name, " need ", order.size(), " entries");
  Ints ordered;
  for (const int64_t axis : order) ordered.push_back(list[axis]);
  Require(ordered[0] == neutral && ordered[1] == neutral, "its ", name,
          " act on the batch or the channels");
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

int64_t ProductOf(const Ints& sizes) {
  int64_t product = 1;
  for (const int64_t size : sizes)
    Require(!__builtin_mul_overflow(product, size, &product), "its sizes are too large");
  return product;
}

Dim SpatialDim(Value x, size_t index) {
  const Dim dim = x.has_rank() ? x.dim(static_cast<int64_t>(index) + 2) : Dim();
  Require(dim.size <= kLargestExtent, "its sizes are too large");
  return dim;
}

Value SpatialSizes(Builder& builder, Value x, size_t spatial_rank) {
  Ints sizes;
  for (size_t i = 0; i < spatial_rank; ++i) {
    if (!SpatialDim(x, i).known())
      return Slice(builder, ShapeOf(builder, x), 0, 2, static_cast<int64_t>(spatial_rank) + 2);
    sizes.push_back(SpatialDim(x, i).size);
  }
  return builder.Int64s(sizes);
}

void Window::SplitPadding(size_t axis, int64_t total) {
  total = std::max<int64_t>(total, 0);
  pads[axis] = auto_pad == "SAME_UPPER" ? total / 2 : total - (total / 2);
  pads[axis + rank()] = total - pads[axis];
}

bool Window::MayCrop(Value x) const {
  for (size_t i = 0; i < rank() && !has_explicit_pads(); ++i) {
    const int64_t spare = LastStep(SpatialDim(x, i), strides[i]) - extent(i);
    if (spare > (auto_pad == "SAME_UPPER" ? 1 : 2)) return true;
  }
  return false;
}

Window Window::Unambiguous(Value x) const {
  Require(!MayCrop(x), "ONNX and its runtimes disagree on auto_pad with a stride above the kernel");
  return *this;
}

Window Window::Checked() const {
  Require(rank() > 0 && strides.size() == rank() && dilations.size() == rank() &&
              pads.size() == 2 * rank() && IsModest(kernel, 1) && IsModest(strides, 1) &&
              IsModest(dilations, 1) && IsModest(pads, 0),
          "its window is malformed");
  if (has_explicit_pads() || auto_pad.empty()) return {kernel, strides, dilations, pads};
  Require(auto_pad == "VALID" || auto_pad == "SAME_UPPER" || auto_pad == "SAME_LOWER",
          "the padding ", auto_pad, " is not supported");
  Require(AllEqual(pads, 0), "it has both pads and auto_pad");
  return auto_pad == "VALID" ? Unpadded() : *this;
}

Window Window::Resolved(Value x) const {
  if (has_explicit_pads()) return *this;
  Window window = *this;
  for (size_t i = 0; i < rank(); ++i) {
    const Dim dim = SpatialDim(x, i);
    if (!dim.known() && strides[i] != 1 && extent(i) != 1) return *this;
    window.SplitPadding(i, extent(i) - LastStep(dim, strides[i]));
  }
  window.auto_pad = "NOTSET";
  return window;
}

Window Window::Unpadded() const { return {kernel, strides, dilations, Ints(2 * rank(), 0)}; }

Window Window::Widened() const {
  if (rank() != 1) return *this;
  return {{1, kernel[0]}, {1, strides[0]}, {1, dilations[0]}, {0, pads[0], 0, pads[1]}, auto_pad};
}

Attrs Window::OnnxAttributes() const {
  return {{"strides", strides},
          {"dilations", dilations},
          has_explicit_pads() ? Attr("pads", pads) : Attr("auto_pad", auto_pad)};
}

Window ReadWindow(Op& op, const Ints& kernel) {
  const size_t rank = kernel.size();
  return Window{kernel, op.IntList("strides", Ints(rank, 1)),
                op.IntList("dilations", Ints(rank, 1)), op.IntList("pads", Ints(2 * rank, 0)),
                op.String("auto_pad")}
      .Checked();
}

Value Padded(Builder& builder, Value x, const Window& window, Value fill) {
  if (window.has_explicit_pads()) {
    if (AllEqual(window.pads, 0)) return x;
    const Ints pads = PadsFromPairs(Concatenated({0, 0, 0, 0}, PadsAsPairs(window.pads)));
    return builder.Onnx("Pad", {x, builder.Int64s(pads), fill});
  }
  const Values ends = RunTimeSamePads(builder, x, window);
  const Value none = builder.Int64s({0, 0});
  return builder.Onnx(
      "Pad", {x, builder.Onnx("Concat", {none, ends[0], none, ends[1]}, {{"axis", 0}}), fill});
}

Value WindowOperand(Builder& builder, Value value, const Window& window) {
  if (window.rank() == 1) value = Unsqueeze(builder, value, {2});
  return value.As(ChannelsFirst(window.Widened().rank()));
}

Value WindowedGe(Op& op, std::string_view type, const Values& inputs, Attrs attributes,
                 const Window& window, ElementType result) {
  const std::string_view layout = ChannelsFirst(window.Widened().rank());
  attributes.emplace_back("data_format", layout);
  std::vector<Dim> dims(window.rank() + 2);
  if (const std::optional<Shape> shape = op.OutType()->shape; shape && shape->size() == dims.size())
    dims.assign(shape->begin(), shape->end());
  if (window.rank() == 1) dims.insert(dims.begin() + 2, Dim{1});
  const Value y = op.Ge(type, inputs, attributes,
                        op.WithLayout(op.pool().TensorType(result, Shape(dims)), layout));
  return window.rank() == 1 ? Squeeze(op, y, {2}) : y;
}

}  // namespace graphport::ops
