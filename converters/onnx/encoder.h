// Encodes ONNX's types, tensors and attributes. Each function writes a message's fields.
#pragma once

#include <string_view>

#include "absl/functional/function_ref.h"
#include "graphport/converters/weights/weight_files.h"
#include "graphport/converters/wire/writer.h"
#include "graphport/ir/tensor.h"

namespace graphport::onnx_io {

// Whether ONNX has a way to write this attribute.
bool CanEncode(const Attribute& attribute);

// A TypeProto. An element type that ONNX lacks is left out.
void EncodeType(const Type& type, wire::Writer& out);

// Without `files` every tensor is inline.
void EncodeTensor(const Tensor& tensor, std::string_view name, const WeightFiles* files,
                  wire::Writer& out);
void EncodeSparseTensor(const SparseTensor& tensor, std::string_view name, wire::Writer& out);

// CanEncode must hold. `write_graph` writes the fields of the node's subgraph with that index.
void EncodeAttribute(const Attribute& attribute, const WeightFiles* files, wire::Writer& out,
                     absl::FunctionRef<void(size_t)> write_graph);

void WriteEntry(uint32_t number, std::string_view key, std::string_view value, wire::Writer& out);

// Whether the attribute goes in its node's metadata, so that a standard operator stays standard.
bool IsMetadata(const Attribute& attribute);

}  // namespace graphport::onnx_io
