// Changes part of a slot's type, which GE calls its descriptor, and leaves the rest as it is.
#pragma once

#include <optional>
#include <string_view>

#include "graphport/ir/graph.h"

namespace graphport {

// A null `type` counts as a tensor of which nothing is known.
const Type* WithAttribute(Pool& pool, const Type* type, std::string_view name,
                          const AttributeValue& value);

}  // namespace graphport
