// GE's constants whose bytes are in files: `FileConstant` nodes, and `Const` nodes with a location.
#pragma once

#include "graphport/converters/ge/decoder.h"
#include "graphport/converters/weights/weight_files.h"
#include "graphport/converters/weights/weight_reader.h"
#include "graphport/ir/finding.h"
#include "graphport/ir/graph.h"

namespace graphport::ge_io {

// Gives them their payloads. A `Const` then looks as if it had been inline.
void ReadExternalConstants(Graph& graph, WeightReader& weights, Decoder& decoder,
                           Findings& findings);

// The type that a `FileConstant` declares; null if it has none.
const Type* FileConstantType(const Node& node, Pool& pool);

// The node's attributes as the file must have them.
Attributes AttributesForFile(const Node& node, const WeightFiles& files, Pool& pool);

// Leaves a constant with neither a value nor a reference to a file.
void RemoveContent(Graph& graph, NodeId id);

// Turns a `FileConstant` into a `Const` with this value.
void InlineFileConstant(Graph& graph, NodeId id, const Tensor* tensor);
// Turns each `FileConstant` whose content is known into a `Const`.
void InlineFileConstants(Graph& graph);

}  // namespace graphport::ge_io
