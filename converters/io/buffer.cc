#include "graphport/converters/io/buffer.h"

#include <algorithm>
#include <new>

namespace graphport {

void Buffer::Grow(size_t count) {
  constexpr size_t kSmallest = 128;
  Reallocate(std::max({size() + count, size() + (size() / 2), kSmallest}));
}

void Buffer::ShrinkToFit() {
  if (size() != 0) Reallocate(size());
}

void Buffer::Reallocate(size_t capacity) {
  const size_t used = size();
  // realloc moves a large block by remapping it, not by copying.
  auto* moved = static_cast<char*>(std::realloc(begin_, capacity));
  if (moved == nullptr) throw std::bad_alloc();
  begin_ = moved;
  end_ = moved + used;
  limit_ = moved + capacity;
}

}  // namespace graphport
