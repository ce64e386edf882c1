// Numbers, booleans and enum values in protobuf text.
#pragma once

#include <cstdint>

#include "graphport/converters/text/scanner.h"
#include "graphport/converters/wire/schema.h"

namespace graphport::text {

// Reads one value of a numeric field, as the varint or the bits that the wire holds.
bool ParseNumber(Scanner& scanner, const wire::FieldSchema& field, uint64_t& value);

// Steps over a number or an identifier of no particular type.
bool SkipNumber(Scanner& scanner);

}  // namespace graphport::text
