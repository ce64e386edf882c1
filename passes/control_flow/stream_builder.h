// Adds the stream passes' nodes, under names that are still free.
#pragma once

#include <initializer_list>
#include <string_view>

#include "graphport/ir/graph.h"
#include "graphport/ir/names.h"

namespace graphport::streams {

class Builder {
 public:
  // `nodes` are all of the graph's. Makes room for `expected_count` more.
  Builder(Graph& graph, absl::Span<const NodeId> nodes, size_t expected_count);

  // `type` must be a literal. The name is `stem` and `suffix`, which together must hold "Stream" or
  // "_Cast". Attributes go by name, and null ones are left out.
  NodeId AddNode(std::string_view type, std::string_view stem, std::string_view suffix,
                 size_t input_count, size_t output_count,
                 std::initializer_list<const Attribute*> attributes);

  // A StreamActive, which starts the streams that `active_labels` lists.
  NodeId AddActivator(std::string_view stem, std::string_view suffix,
                      const Attribute* active_labels, const Attribute* group);

 private:
  Graph& graph_;
  NameSet names_;
};

// The two texts as one, in the arena.
std::string_view Concatenate(Arena& arena, std::string_view first, std::string_view second);

inline void SetAttribute(Graph& graph, NodeId id, const Attribute* attribute) {
  graph.SetAttributes(id, graph.pool().With(graph.node(id).attributes, attribute));
}

}  // namespace graphport::streams
