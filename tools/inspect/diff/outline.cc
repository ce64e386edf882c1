#include "graphport/tools/inspect/diff/outline.h"

#include "absl/strings/str_cat.h"
#include "graphport/ir/boundary.h"

namespace graphport::diffing {

Outline::Outline(const Model& model, const DiffOptions& options)
    : model_(&model), digester_(options), first_(model.id_limit()), by_graph_(model.id_limit()) {
  for (const GraphId graph_id : model.graphs()) {
    const Graph& graph = model.graph(graph_id);
    first_[IndexOf(graph_id)] = entries_.size();
    entries_.resize(entries_.size() + graph.id_limit());
    Items& items = by_graph_[IndexOf(graph_id)];
    items.reserve(graph.node_count());
    for (const NodeId id : graph.nodes()) {
      const Node& node = graph.node(id);
      entries_[ItemOf(graph, id)] = {&graph, &node, digester_.Of(node)};
      if (node.role != Role::kCapture) items.push_back(ItemOf(graph, id));
    }
    items_.insert(items_.end(), items.begin(), items.end());
  }
}

Source Outline::SourceOf(const Graph& graph, ValueId value) const {
  const Graph* holder = &graph;
  for (int depth = 0; value && depth <= kMaxNesting; ++depth) {
    const Node& node = holder->node(value.node);
    if (node.role != Role::kCapture) return {ItemOf(*holder, value.node), value.index};
    if (!model_->contains(holder->owner_graph())) break;
    const NodeId owner = holder->owner_node();
    holder = &model_->graph(holder->owner_graph());
    const auto slot = static_cast<size_t>(node.attributes.Get<int64_t>(kParentIndex).value_or(-1));
    if (slot >= holder->node(owner).inputs.size()) break;
    value = holder->node(owner).inputs[slot].source;
  }
  return {};
}

std::vector<SubgraphSlot> SubgraphSlotsOf(const Node& node) {
  std::vector<SubgraphSlot> slots(node.subgraphs.size());
  if (slots.empty()) return slots;
  for (size_t i = 0; i < slots.size(); ++i) slots[i] = {absl::StrCat(i), node.subgraphs[i]};
  for (const Attribute* attribute : node.attributes) {
    const auto range = attribute->As<SubgraphRange>();
    for (size_t i = 0; range && i < range->count && range->first + i < slots.size(); ++i) {
      slots[range->first + i].key =
          range->is_list ? absl::StrCat(attribute->name, " ", i) : std::string(attribute->name);
    }
  }
  return slots;
}

std::vector<std::string_view> OriginsOf(const Node& node) {
  const StringSpan recorded =
      node.attributes.Get<StringSpan>("_datadump_original_op_names").value_or(StringSpan());
  std::vector<std::string_view> names(recorded.begin(), recorded.end());
  if (const auto name = node.attributes.Get<std::string_view>("_original_node_name"))
    names.push_back(*name);
  std::erase(names, "");
  return names;
}

}  // namespace graphport::diffing
