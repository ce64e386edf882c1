// Keeps the descriptors of a GE graph in step.
#pragma once

#include <string_view>

#include "absl/status/status.h"
#include "graphport/ir/graph.h"

namespace graphport {

// Change the shape alone. A size of -1 is unknown.
void SetShape(Graph& graph, SlotId slot, IntSpan sizes);
void SetShape(Graph& graph, ValueId value, IntSpan sizes);

// Makes each output's shape and element type its origin ones, and copies those and its shape range,
// but not its layout, to its consumers. It does nothing in a graph that is marked unknown.
void PropagateOutputTypes(Graph& graph, NodeId id);

struct LayoutStep {
  NodeSpec node;  // It gets one input and one output.
  std::string_view from;
  std::string_view to;
};

// Routes the edge into `slot` through a chain of new nodes, each of which changes the layout.
absl::Status InsertLayoutChain(Graph& graph, SlotId slot, absl::Span<const LayoutStep> steps);

}  // namespace graphport
