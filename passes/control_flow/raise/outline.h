// Moves the nodes of each region into the subgraphs of a new If or While.
#pragma once

#include "absl/status/status.h"
#include "graphport/ir/model.h"
#include "graphport/passes/control_flow/node_maker.h"
#include "graphport/passes/control_flow/raise/regions.h"
#include "graphport/passes/control_flow/raise/structure.h"

namespace graphport::control_flow {

// Each node moves once. An outer value costs one input at each level that it passes.
absl::Status OutlineRegions(Model& model, Graph& graph, const Structure& structure,
                            const Regions& regions, NodeMaker& maker);

}  // namespace graphport::control_flow
