// ONNX has no control edges, so they are recorded in a graph's metadata; see kControlEdgesKey.
#pragma once

#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "graphport/ir/graph.h"

namespace graphport::onnx_io {

// The values must have their final names.
std::string EncodeControlEdges(const Graph& graph);

// `find` gives the node for a value's name. Another tool may have deleted some; those are skipped.
void DecodeControlEdges(std::string_view text, absl::FunctionRef<NodeId(std::string_view)> find,
                        Graph& graph);

}  // namespace graphport::onnx_io
