#include "graphport/converters/ops/stored_layouts.h"

#include "graphport/converters/ops/ge_descriptors.h"

namespace graphport::ops {

Value FromStoredLayout(Builder& /*builder*/, Value value, const Type& descriptor) {
  Require(!IsRearranged(descriptor), "the layout ", StoredLayoutOf(descriptor),
          " is not supported");
  return value;
}

Value ToStoredLayout(Builder& builder, Value value, const Type& descriptor) {
  return FromStoredLayout(builder, value, descriptor);
}

}  // namespace graphport::ops
