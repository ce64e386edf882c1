// Translates a subgraph or function in place: binds its inputs, walks it, and returns its results.
#pragma once

#include "graphport/converters/ops/op.h"

namespace graphport::ops {

// See Op::Call and Op::ExpandFunction.
Values CallSubgraph(Translator& translator, const OpCall& owner, const Graph& graph,
                    const Values& arguments);
Values ExpandSchemaFunction(Translator& translator, const OpCall& call);

// For one of the model's own functions.
Values CallFunction(Translator& translator, const OpCall& call, const Graph& function);

}  // namespace graphport::ops
