// Writes a graph's lists of ValueInfoProto. What the IR does not model of an entry is in the
// graph's rest, and is found there by the value's name.
#pragma once

#include <cstdint>
#include <string_view>

#include "graphport/converters/mapping/rest.h"
#include "graphport/ir/graph.h"

namespace graphport::onnx_io {

void WriteInputInfos(const Graph& graph, FieldMerger& fields, wire::Writer& out);
void WriteResultInfos(const Graph& graph, FieldMerger& fields, wire::Writer& out);
// The types of the values in between, as the field `number`.
void WriteInnerInfos(const Graph& graph, uint32_t number, FieldMerger& fields, wire::Writer& out);

}  // namespace graphport::onnx_io
