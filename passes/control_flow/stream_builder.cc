#include "graphport/passes/control_flow/stream_builder.h"

#include <algorithm>

#include "absl/strings/match.h"

namespace graphport::streams {
namespace {

// Hashing every name of the graph would take longer than some of the passes.
bool CouldBeWanted(std::string_view name) {
  return absl::StrContains(name, "Stream") || absl::StrContains(name, "_Cast");
}

Attributes WithoutNulls(Arena& arena, std::initializer_list<const Attribute*> attributes) {
  const auto list =
      arena.NewArray<const Attribute*>(attributes.size() - std::ranges::count(attributes, nullptr));
  std::ranges::remove_copy(attributes, list.begin(), nullptr);
  return Attributes(list);
}

}  // namespace

std::string_view Concatenate(Arena& arena, std::string_view first, std::string_view second) {
  const absl::Span<char> text = arena.NewArray<char>(first.size() + second.size());
  std::ranges::copy(second, std::ranges::copy(first, text.begin()).out);
  return {text.data(), text.size()};
}

Builder::Builder(Graph& graph, absl::Span<const NodeId> nodes, size_t expected_count)
    : graph_(graph), names_(graph.pool(), expected_count) {
  for (const NodeId id : nodes) {
    if (const std::string_view name = graph.node(id).name; CouldBeWanted(name)) names_.Claim(name);
  }
}

NodeId Builder::AddNode(std::string_view type, std::string_view stem, std::string_view suffix,
                        size_t input_count, size_t output_count,
                        std::initializer_list<const Attribute*> attributes) {
  Pool& pool = graph_.pool();
  const std::string_view wanted = Concatenate(pool, stem, suffix);
  assert(CouldBeWanted(wanted));
  return graph_.AdoptNode(pool.New(Node{
      .dialect = kGeDialect,
      .type = type,
      .name = names_.Claim(wanted) ? wanted : names_.Fresh(wanted),
      .attributes = WithoutNulls(pool, attributes),
      .inputs = pool.NewArray<Input>(input_count),
      .outputs = pool.NewArray<Output>(output_count),
      .role = GeRoleOf(type),
  }));
}

NodeId Builder::AddActivator(std::string_view stem, std::string_view suffix,
                             const Attribute* active_labels, const Attribute* group) {
  Attribute* const own_name = graph_.pool().New(Attribute{.name = "_switch_branch_node_label"});
  const NodeId id = AddNode("StreamActive", stem, suffix, 0, 0, {active_labels, group, own_name});
  own_name->value = graph_.node(id).name;
  return id;
}

}  // namespace graphport::streams
