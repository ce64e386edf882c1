// Steps over protobuf text without a schema, checking only its syntax.
#pragma once

#include "graphport/converters/text/scanner.h"

namespace graphport::text {

// Steps over what follows a field's name, in a message at the given nesting.
bool SkipAfterName(Scanner& scanner, int nesting);

}  // namespace graphport::text
