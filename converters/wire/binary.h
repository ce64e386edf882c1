// Binary model files to documents, and back.
#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "graphport/converters/io/buffer.h"
#include "graphport/converters/wire/document.h"

namespace graphport::wire {

// Checks `file` against the schema, without reading the content of byte strings, and cuts it up.
// The document refers to `file`. An error reads "byte 1234, in graph.node[7].attribute[0]: cause".
absl::StatusOr<Document> ReadBinary(std::string_view file, Root root);

// The same check for one embedded message, named as in its schema: "ge.proto.AttrDef".
absl::Status Validate(std::string_view bytes, std::string_view message_name);

// The bytes of the file, in order. They refer to `document` and to `scratch`.
std::vector<std::string_view> BinaryPieces(const OutputDocument& document, Buffer& scratch);

size_t BinarySize(const OutputDocument& document);

}  // namespace graphport::wire
