// Reads the protobuf text of one message, such as an attribute that another file quotes.
#pragma once

#include <string_view>

#include "absl/status/status.h"
#include "graphport/converters/io/buffer.h"

namespace graphport::text {

// Appends the wire bytes of a message that is named as in its schema: "ge.proto.AttrDef". An error
// reads "line:column: cause", and leaves `out` as it was.
absl::Status ReadMessage(std::string_view text, std::string_view message_name, Buffer& out);

}  // namespace graphport::text
