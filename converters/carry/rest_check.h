// Checks the rests that a file carries. Export writes a rest as it is, so a damaged one would give
// an unreadable file.
#pragma once

#include <cstdint>
#include <string_view>

#include "graphport/ir/graph.h"

namespace graphport::carry {

enum class Part : uint8_t {
  kGeModel,
  kGeGraph,
  kGeOp,
  kOnnxModel,
  kOnnxOpset,
  kOnnxGraph,
  kOnnxFunction,
  kOnnxNode,
};

// Whether import could have left these bytes over: they are well formed, in order, and without the
// fields that only the IR holds.
bool IsRest(std::string_view bytes, Part part);

// Whether the references that a GE graph's rests spell out agree with its nodes and edges.
bool RestsSpellTheEdges(const Graph& graph);

}  // namespace graphport::carry
