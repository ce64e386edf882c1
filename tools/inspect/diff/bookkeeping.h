// What a model records about itself without changing what it computes.
#pragma once

#include <cstdint>
#include <string_view>

#include "graphport/converters/wire/schema.h"
#include "graphport/ir/node.h"

namespace graphport::diffing {

bool IsBookkeeping(std::string_view attribute);
// Whether a view of level 2 has it, whichever GE wrote the view.
bool IsShownAtLevel2(const Attribute& attribute);
// Whether it is one of the lists that name a GE node's slots.
bool NamesPorts(std::string_view attribute);
// Whether it says where the node's weights lie, as opposed to what they are.
bool LocatesWeights(const Node& node, std::string_view attribute);

// The messages of which the IR keeps fields that it does not model.
enum class Message : uint8_t { kModel, kGraph, kFunction, kNode, kType, kTensor, kAttribute };

struct FieldFilter {
  const wire::MessageSchema* type = nullptr;
  uint64_t skipped = 0;  // A set of FieldSchema::bit.
};

// Skips the fields that are compared through the IR and, unless `all`, the bookkeeping.
FieldFilter FilterFor(Family family, Message message, bool all);

// Whether this field of a GE node or descriptor is part of the compiler's memory plan.
bool PlansMemory(std::string_view field);

}  // namespace graphport::diffing
