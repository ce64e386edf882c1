#include "graphport/ir/edit/port_names.h"

#include <algorithm>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"

namespace graphport {
namespace {

constexpr std::string_view kOptionalInputs = "_opt_input";

struct ListNames {
  std::string_view keys;
  std::string_view values;
};

constexpr ListNames kInputLists = {"_input_name_key", "_input_name_value"};
constexpr ListNames kOlderInputLists = {"_input_name_idx_key", "_input_name_idx_value"};
constexpr ListNames kOutputLists = {"_output_name_key", "_output_name_value"};

ListNames ListsOf(const Node& node, Side side) {
  if (side == Side::kOutput) return kOutputLists;
  const bool is_older =
      node.attributes.Has(kOlderInputLists.keys) && !node.attributes.Has(kInputLists.keys);
  return is_older ? kOlderInputLists : kInputLists;
}

void WriteLists(Graph& graph, NodeId id, ListNames lists, StringSpan names) {
  std::vector<int64_t> slots;
  for (size_t i = 0; i < names.size(); ++i) {
    if (!names[i].empty()) slots.push_back(static_cast<int64_t>(i));
  }
  std::ranges::stable_sort(slots, {}, [&](int64_t slot) { return names[slot]; });
  std::vector<std::string_view> keys(slots.size());
  std::ranges::transform(slots, keys.begin(), [&](int64_t slot) { return names[slot]; });
  graph.SetAttribute(id, lists.keys, StringSpan(keys));
  graph.SetAttribute(id, lists.values, IntSpan(slots));
}

void KeepOptionalInputsAmong(Graph& graph, NodeId id, StringSpan names) {
  const auto listed = graph.node(id).attributes.Get<StringSpan>(kOptionalInputs);
  if (!listed) return;
  std::vector<std::string_view> kept(listed->begin(), listed->end());
  std::erase_if(kept, [&](std::string_view name) { return std::ranges::count(names, name) == 0; });
  graph.SetAttribute(id, kOptionalInputs, StringSpan(kept));
}

// By slot: "x" for the members of a run x0, x1... that is not optional, and otherwise nothing.
std::vector<std::string_view> VariadicStems(const Node& node, StringSpan names) {
  const StringSpan optional =
      node.attributes.Get<StringSpan>(kOptionalInputs).value_or(StringSpan());
  std::vector<std::string_view> stems(names.size());
  size_t first = 0;
  for (size_t i = 0; i < names.size(); ++i) {
    if (std::ranges::count(optional, names[i]) != 0) continue;
    if (i > 0 && !stems[i - 1].empty() && names[i] == absl::StrCat(stems[i - 1], i - first)) {
      stems[i] = stems[i - 1];
    } else if (names[i].ends_with('0')) {
      stems[i] = names[i].substr(0, names[i].size() - 1);
      first = i;
    }
  }
  return stems;
}

}  // namespace

std::vector<std::string_view> PortNamesOf(const Node& node, Side side) {
  const ListNames lists = ListsOf(node, side);
  const StringSpan keys = node.attributes.Get<StringSpan>(lists.keys).value_or(StringSpan());
  const IntSpan slots = node.attributes.Get<IntSpan>(lists.values).value_or(IntSpan());
  std::vector<std::string_view> names(side == Side::kInput ? node.inputs.size()
                                                           : node.outputs.size());
  if (keys.size() != slots.size()) return names;
  for (size_t i = 0; i < keys.size(); ++i) {
    if (slots[i] >= 0 && std::cmp_less(slots[i], names.size())) names[slots[i]] = keys[i];
  }
  return names;
}

void SetPortNames(Graph& graph, NodeId id, Side side, absl::Span<const std::string_view> names) {
  WriteLists(graph, id, ListsOf(graph.node(id), side), names);
  if (side == Side::kOutput) return;
  if (graph.node(id).attributes.Has(kOlderInputLists.keys)) {
    WriteLists(graph, id, kOlderInputLists, names);
  }
  KeepOptionalInputsAmong(graph, id, names);
}

void RenumberPortNames(Graph& graph, NodeId id, Side side, absl::Span<const int> new_index,
                       size_t count) {
  const Node& node = graph.node(id);
  if (!node.attributes.Has(ListsOf(node, side).keys)) return;
  const std::string_view unnamed = side == Side::kInput ? "__input" : "__output";
  const std::vector<std::string_view> old_names = PortNamesOf(node, side);
  const std::vector<std::string_view> old_stems = VariadicStems(node, old_names);
  std::vector<int> old_index(count, -1);
  for (int i = 0; i < std::ssize(new_index); ++i) {
    if (new_index[i] >= 0) old_index[new_index[i]] = i;
  }
  std::vector<std::string_view> names(count);
  std::string_view stem;
  size_t first = 0;
  for (size_t i = 0; i < count; ++i) {
    const int old = old_index[i];
    if (old >= 0 && std::exchange(stem, old_stems[old]) != old_stems[old]) first = i;
    if (old >= 0 ? old_names[old].starts_with(unnamed) : stem.empty() || stem == unnamed) {
      names[i] = graph.pool().Copy(absl::StrCat(unnamed, i));
    } else {
      names[i] = stem.empty() ? old_names[old] : graph.pool().Copy(absl::StrCat(stem, i - first));
    }
  }
  SetPortNames(graph, id, side, names);
}

}  // namespace graphport
