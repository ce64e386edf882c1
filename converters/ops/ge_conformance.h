// Fits a new GE node to its operator's signature. What cannot fit is a Refusal.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "graphport/converters/ops/ge_signatures.h"

namespace graphport::ops {

// The ports that take exactly one slot.
size_t FixedCount(const std::vector<GeSignature::Port>& ports);

// The attributes by which GE finds the ports of a node with so many slots.
Attributes PortMapsOf(const GeSignature& signature, size_t input_count, size_t output_count,
                      Pool& pool);

// The value as the declared kind, such as a number as a flag. Nothing if it is no such thing.
std::optional<AttributeValue> InKind(const Attribute& given, std::string_view kind);

}  // namespace graphport::ops
