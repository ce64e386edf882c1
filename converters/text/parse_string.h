// Quoted strings in protobuf text.
#pragma once

#include "graphport/converters/io/buffer.h"
#include "graphport/converters/text/scanner.h"

namespace graphport::text {

// Reads one string, or several adjacent ones, and appends the bytes that they stand for.
bool ParseString(Scanner& scanner, Buffer& out);

}  // namespace graphport::text
