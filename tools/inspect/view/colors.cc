#include "graphport/tools/inspect/view/colors.h"

#include <algorithm>
#include <array>

#include "absl/container/btree_set.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "graphport/passes/control_flow/stream_attributes.h"
#include "graphport/passes/parallel_group/parallel_group.h"
#include "graphport/tools/inspect/node_filter.h"

namespace graphport::view {
namespace {

struct Category {
  std::string_view key;
  std::string_view fill;
  std::string_view words;  // One of which a type of the category contains. The first match counts.
};

constexpr std::array<Category, 7> kCategories = {{
    {"control", "#fbd5e5",
     "If Loop While Case Scan Switch Merge Enter Exit NextIteration Stream Label PartitionedCall "
     "NoOp Send Recv"},
    {"data", "#e7e5e4", "Const Initializer Variable"},
    {"linear", "#c9defc", "Conv Deconv MatMul Gemm Einsum FullyConn LSTM GRU RNN Attention"},
    {"normalization", "#cdeed6", "Norm BN LRN"},
    {"activation", "#fedcc0",
     "Relu Sigmoid Tanh Softmax Gelu Elu Selu Swish Mish Softplus Clip Erf"},
    {"reduction", "#c5eeee", "Pool Reduce ArgM TopK"},
    {"movement", "#e3dcfa",
     "Shape shape Trans Cast Concat Split Slice Gather Scatter queeze Flatten Pad Tile Expand Pack "
     "Unpack Identity Resize Memcpy"},
}};
constexpr std::string_view kOtherCategory = "other";
constexpr std::string_view kOtherFill = "#fdf3c4";

constexpr std::array<std::pair<std::string_view, std::string_view>, 4> kDiffFills = {
    {{"added", "#b9ebc5"}, {"removed", "#fcc9c9"}, {"changed", "#fde68a"}, {"fused", "#c9defc"}}};

constexpr std::array<std::string_view, 12> kPalette = {"#bcd7fb", "#fdd0a8", "#bfe8c5", "#f9c6dc",
                                                       "#dbd0f8", "#fbeb9c", "#b3e8e8", "#e5cdb8",
                                                       "#d9ec9f", "#f9b9b0", "#c3c9e8", "#d9d9d9"};

std::string_view CategoryOf(std::string_view type) {
  for (const Category& category : kCategories) {
    for (const std::string_view word : absl::StrSplit(category.words, ' ')) {
      if (type.find(word) != std::string_view::npos) return category.key;
    }
  }
  return kOtherCategory;
}

std::string GroupOf(const Node& node) {
  for (const std::string_view name : {kParallelGroupAttribute, streams::kFusedGroup}) {
    const std::string_view group = node.attributes.Get<std::string_view>(name).value_or("");
    if (!group.empty()) return absl::StrCat("group ", group);
  }
  const int64_t number = node.attributes.Get<int64_t>(streams::kGroup).value_or(streams::kNoGroup);
  return number == streams::kNoGroup ? "" : absl::StrCat("control-flow group ", number);
}

}  // namespace

std::string_view KeyOf(DiffStatus status) {
  switch (status) {
    case DiffStatus::kAdded:
      return "added";
    case DiffStatus::kRemoved:
      return "removed";
    case DiffStatus::kFused:
      return "fused";
    case DiffStatus::kChanged:
      return "changed";
    default:
      return "";
  }
}

ColorKeys::ColorKeys(const Model& model, ColorBy color, const DiffReport* diff)
    : color_(color), diff_(diff) {
  for (const GraphId id : color == ColorBy::kStream ? model.graphs() : std::vector<GraphId>()) {
    const Graph& graph = model.graph(id);
    for (const NodeId node : graph.nodes()) {
      has_stream_ids_ |= StreamIdOf(graph.node(node)).value_or(0) != 0;
    }
  }
}

std::string ColorKeys::Of(const Graph& graph, NodeId id) const {
  if (diff_ != nullptr) return std::string(KeyOf(diff_->StatusOf(graph.id(), id)));
  const Node& node = graph.node(id);
  if (color_ == ColorBy::kGroup) return GroupOf(node);
  if (color_ == ColorBy::kType)
    return std::string(IsGraphEntry(node) || IsGraphExit(node) ? ""
                                                               : CategoryOf(OperatorType(node)));
  // Before GE assigns streams, all ids are 0 and only labels tell them apart.
  const int64_t stream = StreamIdOf(node).value_or(-1);
  if (has_stream_ids_) return stream < 0 ? "" : absl::StrCat("stream ", stream);
  const std::string_view label =
      node.attributes.Get<std::string_view>(streams::kLabel).value_or("");
  return label.empty() ? "" : absl::StrCat("stream ", label);
}

std::vector<std::pair<std::string, std::string_view>> FillsOf(const Picture& picture) {
  if (!picture.color) return {kDiffFills.begin(), kDiffFills.end()};
  std::vector<std::pair<std::string, std::string_view>> fills;
  if (picture.color == ColorBy::kType) {
    fills.reserve(kCategories.size() + 1);
    for (const Category& category : kCategories) fills.emplace_back(category.key, category.fill);
    fills.emplace_back(kOtherCategory, kOtherFill);
    return fills;
  }
  // Shorter keys first, so that numbers are in order.
  absl::btree_set<std::pair<size_t, std::string_view>> keys;
  for (const Box& box : picture.boxes) {
    if (!box.color_key.empty()) keys.emplace(box.color_key.size(), box.color_key);
  }
  fills.reserve(keys.size());
  for (const auto& key : keys)
    fills.emplace_back(key.second, kPalette[fills.size() % kPalette.size()]);
  return fills;
}

}  // namespace graphport::view
