// GE's two numberings of element types, and its names for them.
#pragma once

#include <cstdint>
#include <string_view>

#include "graphport/ir/element_type.h"

namespace graphport::ge_io {

struct DataType {
  ElementType element;
  int proto;    // Only in a descriptor's `dtype`.
  int runtime;  // In every attribute.
  std::string_view name;
};

// Each gives null if GE has no such type.
const DataType* FindDataType(ElementType element);
const DataType* FindByProtoNumber(int64_t number);
const DataType* FindByRuntimeNumber(int64_t number);
const DataType* FindByName(std::string_view name);

}  // namespace graphport::ge_io
