#include <algorithm>

#include "graphport/converters/ops/ge_descriptors.h"
#include "graphport/converters/ops/idioms.h"
#include "graphport/converters/ops/rules.h"
#include "graphport/converters/ops/rules/formulas.h"
#include "graphport/converters/ops/rules/index_lists.h"
#include "graphport/converters/ops/rules/windows.h"
#include "graphport/converters/ops/stored_layouts.h"

namespace graphport::ops {
namespace {

// The layout in which translation holds one side of a TransData.
std::string_view HeldLayout(Op& op, const Type* descriptor, std::string_view attribute) {
  const std::string_view stored = descriptor != nullptr ? StoredLayoutOf(*descriptor) : "ND";
  std::string_view named = op.Has(attribute) ? op.String(attribute) : "";
  named = named.substr(0, named.find(':'));
  const bool has_origin = descriptor != nullptr && IsRearranged(*descriptor);
  Require(named.empty() || named == stored || (!has_origin && IsPlainLayout(stored)), "its ",
          attribute, " is not its descriptor's layout ", stored);
  if (has_origin) return OriginLayoutOf(*descriptor);
  return named.empty() ? stored : named;
}

int64_t GroupsOf(Op& op, const Type* descriptor, std::string_view attribute) {
  const int64_t groups = std::max(
      {op.Int("groups"), op.Int(attribute), descriptor != nullptr ? SubFormatOf(*descriptor) : 0});
  return std::max<int64_t>(groups, 1);
}

// A side with an origin view is held in that view, so usually there is nothing to do.
void TransDataToOnnx(Op& op) {
  const Value x = op.In(0);
  const Type* const source = op.InputDescriptor(0);
  const Type* const target = op.OutputDescriptor(0);
  const std::string_view from = HeldLayout(op, source, "src_format");
  const std::string_view to = HeldLayout(op, target, "dst_format");
  const int64_t source_groups = GroupsOf(op, source, "src_subformat");
  const int64_t target_groups = GroupsOf(op, target, "dst_subformat");
  if (!IsPlainLayout(from)) {
    Require(IsPlainLayout(to), "neither of its sides has a plain layout or an origin view");
    return op.Return(Unpack(op, x, {to, op.OutType(), from, source, source_groups}));
  }
  if (IsPlainLayout(to) && (from == to || from == "ND" || to == "ND")) return op.Return(x);
  const Type* const result = IsPlainLayout(to) && target != nullptr ? op.OutType() : target;
  op.Return(Pack(op, x, {from, x.type(), to, result, target_groups}));
}

int64_t BlockSizeOf(Op& op, std::string_view name) {
  const int64_t block = op.Int(name);
  Require(block > 0 && block <= INT16_MAX, "its ", name, " is out of range");
  return block;
}

bool IsChannelMajor(Op& op) {
  if (op.type() != "DepthToSpace") return false;
  Require(op.String("mode") == "DCR" || op.String("mode") == "CRD", "its mode is not DCR or CRD");
  return op.String("mode") == "CRD";
}

void DepthToGe(Op& op) {
  const int64_t block = BlockSizeOf(op, "blocksize");
  Attrs attributes = {{"block_size", block}, {"data_format", "NCHW"}};
  if (IsChannelMajor(op)) attributes.emplace_back("mode", "CRD");
  if (block == 1) return op.Return(op.Onnx("Identity", {op.In(0)}));
  op.ReturnGe(op.type(), {op.In(0).As("NCHW")}, attributes, "NCHW");
}

// ONNX Runtime has these operators only for floats.
Value MoveDepthByReshaping(Op& op, Value x, int64_t block) {
  const int64_t area = block * block;
  const Ints sizes = {x.size(1), x.size(2), x.size(3)};
  if (op.type() == "SpaceToDepth") {
    const Ints small = {sizes[1] / block, sizes[2] / block};
    Require(sizes[1] % block == 0 && sizes[2] % block == 0, "its blocks do not divide its image");
    x = Transpose(op, Reshape(op, x, {0, 0, small[0], block, small[1], block}), {0, 3, 5, 1, 2, 4});
    return Reshape(op, x, {0, ProductOf({sizes[0], area}), small[0], small[1]});
  }
  Require(sizes[0] % area == 0, "its blocks do not divide its channels");
  const int64_t depth = sizes[0] / area;
  x = IsChannelMajor(op)
          ? Transpose(op, Reshape(op, x, {0, depth, block, block, sizes[1], sizes[2]}),
                      {0, 1, 4, 2, 5, 3})
          : Transpose(op, Reshape(op, x, {0, block, block, depth, sizes[1], sizes[2]}),
                      {0, 3, 4, 1, 5, 2});
  return Reshape(op, x, {0, 0, ProductOf({sizes[1], block}), ProductOf({sizes[2], block})});
}

void DepthToOnnx(Op& op) {
  const std::string_view layout = DeclaredLayout(op, op.In(0));
  const Value x = Relayout(op, op.In(0), layout, "NCHW");
  const int64_t block = BlockSizeOf(op, "block_size");
  Attrs attributes = {{"blocksize", block}};
  if (IsChannelMajor(op)) attributes.emplace_back("mode", "CRD");
  const Value y = IsFloat(x.element()) ? op.Onnx(op.type(), {x}, attributes)
                                       : MoveDepthByReshaping(op, x, block);
  op.Return(Relayout(op, y, "NCHW", layout));
}

// The blocks of the axes after the batch, and the pairs by which those are padded or cropped.
struct BatchBlocks {
  BatchBlocks(Op& op, Value x, std::string_view margins_name) {
    const auto list = [&](std::string_view name) { return ListOperand(op, name).ints(name); };
    const bool is_general = op.type().find("ND") != std::string_view::npos;
    blocks = is_general ? list("block_shape") : Ints(2, BlockSizeOf(op, "block_size"));
    margins = list(margins_name);
    if (x.layout() == "NCHW" && x.rank() == 4 && blocks.size() == 2) {
      Require(!is_general, "in NCHW its two blocks could mean either pair of axes");
      blocks = Concatenated({1}, blocks);
      margins = Concatenated({0, 0}, margins);
    }
    Require(!blocks.empty() && std::ssize(blocks) < x.rank() &&
                margins.size() == 2 * blocks.size() && std::ranges::min(blocks) > 0 &&
                std::ranges::min(margins) >= 0 && std::ranges::max(margins) <= INT32_MAX,
            "its blocks or ", margins_name, " are malformed");
    blocks.resize(x.rank() - 1, 1);
    margins.resize(2 * blocks.size(), 0);
  }

  Ints blocks;
  Ints margins;
};

void SpaceToBatchToOnnx(Op& op) {
  Value x = op.In(0);
  const auto [blocks, pads] = BatchBlocks(op, x, "paddings");
  if (!AllEqual(pads, 0))
    x = op.Onnx("Pad", {x, op.Int64s(PadsFromPairs(Concatenated({0, 0}, pads)))});
  Ints split = {-1};
  Ints result = {-1};
  Ints within_block;
  Ints between_blocks = {0};
  for (int64_t i = 0; i < std::ssize(blocks); ++i) {
    Require(x.size(i + 1) % blocks[i] == 0, "its blocks do not divide its input");
    result.push_back(x.size(i + 1) / blocks[i]);
    split.insert(split.end(), {result.back(), blocks[i]});
    between_blocks.push_back((2 * i) + 1);
    within_block.push_back((2 * i) + 2);
  }
  x = Transpose(op, Reshape(op, x, split), Concatenated(within_block, between_blocks));
  op.Return(Reshape(op, x, result));
}

void BatchToSpaceToOnnx(Op& op) {
  Value x = op.In(0);
  const auto [blocks, crops] = BatchBlocks(op, x, "crops");
  const int64_t count = std::ssize(blocks);
  Ints split = Concatenated(blocks, {-1});
  Ints result = {-1};
  Ints permutation = {count};
  for (int64_t i = 0; i < count; ++i) {
    split.push_back(x.size(i + 1));
    result.push_back(ProductOf({x.size(i + 1), blocks[i]}));
    permutation.insert(permutation.end(), {count + 1 + i, i});
  }
  x = Reshape(op, Transpose(op, Reshape(op, x, split), permutation), result);
  for (int64_t i = 0; i < count; ++i) {
    const int64_t end = result[i + 1] - crops[(2 * i) + 1];
    Require(crops[2 * i] <= end, "it crops more than there is");
    if (crops[2 * i] != 0 || end != result[i + 1]) x = Slice(op, x, i + 1, crops[2 * i], end);
  }
  op.Return(x);
}

// Adds each element of the columns to its place in the padded image.
Value ScatterColumns(Op& op, const Window& window) {
  const auto rank = static_cast<int64_t>(window.rank());
  const Value x = op.In(0);
  const Value starts = op.Int64s({window.pads.begin(), window.pads.begin() + rank});
  const Value ends = op.Onnx("Add", {op.In(1), starts});
  const Value padded =
      op.Onnx("Add", {ends, op.Int64s({window.pads.begin() + rank, window.pads.end()})});
  // The axes of `places` are the kernel's and then the blocks'.
  Value places = op.Int64(0);
  for (int64_t i = 0; i < rank; ++i) {
    const auto ramp = [&](Value limit, int64_t step, int64_t axis) {
      return Reshape(op, op.Onnx("Range", {op.Int64(0), limit, op.Int64(step)}),
                     Concatenated({-1}, Ints((2 * rank) - 1 - axis, 1)));
    };
    const Value size = op.Onnx("Gather", {padded, op.Int64(i)});
    const Value dilation = op.Int64(window.dilations[i]);
    const Value span = op.Onnx("Mul", {op.Onnx("Gather", {op.In(2), op.Int64(i)}), dilation});
    const Value travel = op.Onnx("Add", {op.Onnx("Sub", {size, span}), dilation});
    places = op.Onnx("Add", {op.Onnx("Mul", {places, size}), ramp(span, window.dilations[i], i)});
    places = op.Onnx("Add", {places, ramp(travel, window.strides[i], rank + i)});
  }
  places = Reshape(op, places, {-1});
  const auto shape_ending_in = [&](Value tail) {
    return op.Onnx("Concat", {op.Int64s({0, -1}), tail}, {{"axis", 0}});
  };
  const Value updates = op.Onnx("Reshape", {x, shape_ending_in(op.Onnx("Shape", {places}))});
  const Value flat_shape =
      op.Onnx("Concat", {Slice(op, ShapeOf(op, updates), 0, 0, 2), op.Onnx("ReduceProd", {padded})},
              {{"axis", 0}});
  const Value flat = op.Onnx("ScatterElements",
                             {op.Onnx("Expand", {op.Scalar(0, x.element()), flat_shape}),
                              op.Onnx("Expand", {places, ShapeOf(op, updates)}), updates},
                             {{"axis", 2}, {"reduction", "add"}});
  return op.Onnx("Slice", {op.Onnx("Reshape", {flat, shape_ending_in(padded)}), starts, ends,
                           op.Int64s(Iota(2, rank + 2))});
}

void Col2ImToGe(Op& op) {
  constexpr int64_t kMostAxes = 8;
  const int64_t rank = op.In(1).size(0);
  Require(rank <= kMostAxes, "its image has too many axes");
  const Ints ones(rank, 1);
  const Window window = Window{ones, op.IntList("strides", ones), op.IntList("dilations", ones),
                               op.IntList("pads", Ints(2 * rank, 0))}
                            .Checked();
  const Ints& pads = window.pads;
  if (rank != 2 || pads[0] != pads[2] || pads[1] != pads[3])
    return op.Return(ScatterColumns(op, window));
  op.ReturnGe(
      "Col2ImV2",
      {op.In(0), Cast(op, op.In(1), ElementType::kInt32), Cast(op, op.In(2), ElementType::kInt32)},
      {{"dilation", window.dilations},
       {"padding", Ints{pads[0], pads[1]}},
       {"stride", window.strides}});
}

void Col2ImToOnnx(Op& op) {
  const auto pair = [&](std::string_view name) {
    const Ints list = op.IntList(name);
    Require(list.size() == 2 || AllEqual(list, list[0]), "its ", name, " needs 2 entries");
    return Ints{list[0], list.back()};
  };
  // Col2im gives the channels an axis of their own.
  const bool is_split = op.type() == "Col2im";
  Value x = op.In("x");
  if (is_split) x = Reshape(op, x, {0, -1, x.size(3)});
  op.Return(
      op.Onnx("Col2Im",
              {x, AsInt64List(op, op.In("output_size")),
               is_split ? op.Int64s(pair("kernel_size")) : AsInt64List(op, op.In("kernel_size"))},
              {{"dilations", pair("dilation")},
               {"pads", Concatenated(pair("padding"), pair("padding"))},
               {"strides", pair("stride")}}));
}

}  // namespace

void AddLayoutRules(Rules& rules) {
  rules.FromGe("TransData", "nothing, or Pad, Reshape, Transpose and Slice", TransDataToOnnx);
  for (const std::string_view type : {"DepthToSpace", "SpaceToDepth"}) {
    rules.FromOnnx(type, type, DepthToGe);
    rules.FromGe(type, type, DepthToOnnx);
  }
  for (const std::string_view form : {"", "D", "ND", "NDD"}) {
    rules.FromGe(absl::StrCat("SpaceToBatch", form), "Pad, Reshape and Transpose",
                 SpaceToBatchToOnnx, Evidence::kInferred);
    rules.FromGe(absl::StrCat("BatchToSpace", form), "Reshape, Transpose and Slice",
                 BatchToSpaceToOnnx, Evidence::kInferred);
  }
  rules.FromOnnx("Col2Im", "Col2ImV2, or ScatterElements", Col2ImToGe);
  rules.FromGe("Col2ImV2", "Col2Im", Col2ImToOnnx);
  rules.FromGe("Col2im", "Col2Im", Col2ImToOnnx, Evidence::kInferred);
}

}  // namespace graphport::ops
