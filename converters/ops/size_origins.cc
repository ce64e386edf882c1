#include "graphport/converters/ops/size_origins.h"

#include <algorithm>
#include <array>
#include <vector>

#include "graphport/converters/ops/output_graphs.h"
#include "graphport/converters/ops/value_state.h"

namespace graphport::ops {
namespace {

// This keeps translation linear.
constexpr size_t kMostVisited = 200;

// Operators of both families. These count things, so they give no negative number.
constexpr auto kCounting =
    std::to_array<std::string_view>({"ArgMax", "ArgMaxV2", "ArgMin", "NonZero", "Shape", "Size"});
// These give none if their first input has none.
constexpr auto kSignOfFirst = std::to_array<std::string_view>(
    {"Cast", "Expand", "Flatten", "Gather", "GatherV2", "Identity", "ReduceProd", "ReduceSum",
     "Reshape", "Slice", "Squeeze", "StridedSliceV2", "Tile", "Transpose", "Unsqueeze"});
// These give none if no input has any.
constexpr auto kSignOfAll =
    std::to_array<std::string_view>({"Add", "Concat", "ConcatD", "Div", "Max", "Maximum", "Min",
                                     "Minimum", "Mod", "Mul", "Range", "Split", "TruncateDiv"});

bool HasNoSign(ElementType element) {
  return IsUnsignedInteger(element) || element == ElementType::kBool;
}

bool HasNoNegative(const std::optional<std::vector<int64_t>>& numbers) {
  return numbers && std::ranges::all_of(*numbers, [](int64_t number) { return number >= 0; });
}

// How many of the node's first inputs must have no negative element. Nothing if that would not do.
std::optional<size_t> InputsThatDecideSign(const Node& node, ElementType result) {
  // A narrow result may well have wrapped.
  if (!IsInteger(result) || BitWidth(result) < 32) return std::nullopt;
  if (node.role == Role::kConstant) {
    const Tensor* const tensor = node.attributes.Get<const Tensor*>("value").value_or(nullptr);
    if (tensor != nullptr && !tensor->payload.absent() && HasNoNegative(ReadInts(*tensor)))
      return 0;
  }
  if (node.role != Role::kOperator) return std::nullopt;
  if (std::ranges::count(kCounting, node.type) != 0) return 0;
  if (std::ranges::count(kSignOfFirst, node.type) != 0) return 1;
  if (std::ranges::count(kSignOfAll, node.type) != 0) return node.inputs.size();
  return std::nullopt;
}

}  // namespace

bool IsNonNegative(Value value) {
  if (HasNoSign(value.element())) return true;
  if (const std::optional<Ints> known = value.KnownInts()) return HasNoNegative(*known);
  const ValueState& state = value.state();
  if (!state.id) return false;
  const Graph& graph = state.scope->graph;
  std::vector<ValueId> queue = {state.id};
  for (size_t next = 0; next < queue.size(); ++next) {
    const Type* const type = graph.output(queue[next]).type;
    if (type == nullptr || queue.size() > kMostVisited) return false;
    // A cast keeps the numbers of these types.
    if (HasNoSign(type->element) && BitWidth(type->element) < 32) continue;
    const Node& node = graph.node(queue[next].node);
    const std::optional<size_t> count = InputsThatDecideSign(node, type->element);
    if (!count) return false;
    for (const Input& input : node.inputs.subspan(0, *count)) {
      if (!input.source) return false;
      if (std::ranges::count(queue, input.source) == 0) queue.push_back(input.source);
    }
  }
  return true;
}

bool IsMadeOfSizes(Value list) {
  const ValueState& state = list.state();
  if (!state.id || !state.elements || std::ranges::count(*state.elements, 0, &Dim::size) != 0)
    return false;
  std::vector<NodeId> queue = {state.id.node};
  for (size_t next = 0; next < queue.size(); ++next) {
    const Node& node = state.scope->graph.node(queue[next]);
    if (node.role == Role::kConstant || node.type == "Shape" || node.type == "Size") continue;
    if (node.role != Role::kOperator || !node.subgraphs.empty() || queue.size() > kMostVisited)
      return false;
    for (const Input& input : node.inputs) {
      if (input.source && std::ranges::count(queue, input.source.node) == 0)
        queue.push_back(input.source.node);
    }
  }
  return true;
}

}  // namespace graphport::ops
