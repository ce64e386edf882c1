// How ONNX's If, Loop, Scan and SequenceMap pass types into their subgraphs and out of them.
#pragma once

#include "absl/functional/function_ref.h"
#include "graphport/converters/ops/value.h"
#include "graphport/ir/node.h"
#include "graphport/ir/pool.h"

namespace graphport {

// Gives the types of a subgraph's results for those of its inputs. Null is unknown throughout.
using SubgraphTyper = absl::FunctionRef<ops::Types(size_t subgraph, const ops::Types& inputs)>;

// The types of the node's first outputs. It asks at most once for each subgraph, and throws
// ops::Refusal if the node is inconsistent.
ops::Types TypesThroughSubgraphs(std::string_view type, int opset, Attributes attributes,
                                 const ops::Types& inputs, SubgraphTyper results_of, Pool& pool);

}  // namespace graphport
