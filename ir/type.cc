#include "graphport/ir/type.h"

#include <algorithm>

namespace graphport {

std::optional<int64_t> ElementCount(const Type& type) {
  if (!type.shape || !std::ranges::all_of(*type.shape, &Dim::known)) return std::nullopt;
  if (std::ranges::any_of(*type.shape, [](const Dim& dim) { return dim.size == 0; })) return 0;
  int64_t count = 1;
  for (const Dim& dim : *type.shape) {
    if (__builtin_mul_overflow(count, dim.size, &count)) return std::nullopt;
  }
  return count;
}

std::optional<int64_t> ByteSize(const Type& type) {
  const std::optional<int64_t> count = ElementCount(type);
  const int64_t width = BitWidth(type.element);
  int64_t bits = 0;
  if (!count || width == 0 || __builtin_mul_overflow(*count, width, &bits)) return std::nullopt;
  return (bits / 8) + (bits % 8 != 0 ? 1 : 0);
}

}  // namespace graphport
