#include "graphport/passes/cleanup/replace_value.h"

namespace graphport {

void ReplaceValue(Graph& graph, ValueId from, ValueId to) {
  const Output& former = graph.output(from);
  // A capture's type is its owner's business, and an input's is part of the interface.
  const bool is_inner = graph.node(to.node).role == Role::kOperator;
  if (is_inner && graph.output(to).type == nullptr) graph.SetType(to, former.type);
  for (const SlotId use : graph.uses(from)) {
    if (graph.node(use.node).role == Role::kOutput) {
      if (graph.input(use).name.empty()) graph.Rename(use, former.name);
      if (graph.input(use).type == nullptr) graph.SetType(use, former.type);
    }
    graph.Connect(to, use);
  }
}

}  // namespace graphport
