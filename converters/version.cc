#include "graphport/converters/version.h"

namespace graphport {

std::string_view Version() { return GRAPHPORT_VERSION; }

}  // namespace graphport
