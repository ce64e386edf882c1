// Replaces one owner of subgraphs by dataflow. The owners inside it come along as they are.
#pragma once

#include "absl/status/status.h"
#include "graphport/ir/model.h"
#include "graphport/passes/cleanup/effects.h"
#include "graphport/passes/control_flow/node_maker.h"

namespace graphport::control_flow {

bool IsExpandable(const Node& node);

// The owner's name must be unique, because it names a frame; those of the new nodes may not be.
// `is_guarded` says that the owner may be in a branch or a loop of the graph.
absl::Status Expand(Model& model, Graph& graph, NodeId owner, bool is_guarded, NodeMaker& maker,
                    Effects& effects);

}  // namespace graphport::control_flow
