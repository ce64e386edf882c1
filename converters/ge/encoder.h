// Encodes GE's descriptors, tensors and attributes. Each function writes a message's fields.
#pragma once

#include "graphport/converters/wire/writer.h"
#include "graphport/ir/arena.h"
#include "graphport/ir/attribute.h"

namespace graphport::ge_io {

// Whether GE has a way to write this attribute.
bool CanEncode(const Attribute& attribute);

// An entry of an attribute map; CanEncode must hold. The writer may borrow from `arena`.
void EncodeAttribute(const Attribute& attribute, wire::Writer& out, Arena& arena);

// A TensorDescriptor. What GE cannot describe, such as a null type, becomes an undefined tensor.
void EncodeType(const Type* type, wire::Writer& out, Arena& arena);

}  // namespace graphport::ge_io
