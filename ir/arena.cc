#include "graphport/ir/arena.h"

#include <sys/mman.h>

#include <cstdlib>
#include <new>

namespace graphport {
namespace {

constexpr size_t kHugePage = size_t{2} << 20;

// Page faults are much of the cost of loading a large graph, and a huge page takes only one.
char* AllocateBlock(size_t size) {
  void* const block = size == kHugePage ? std::aligned_alloc(kHugePage, size) : std::malloc(size);
  if (block == nullptr) throw std::bad_alloc();
#ifdef MADV_HUGEPAGE
  if (size == kHugePage) madvise(block, size, MADV_HUGEPAGE);
#endif
  return static_cast<char*>(block);
}

}  // namespace

void Arena::Share(const Arena& other) {
  owners_.insert(owners_.end(), other.owners_.begin(), other.owners_.end());
}

void* Arena::AllocateInNewBlock(size_t size) {
  const bool has_own_block = size > next_block_size_ / 4;
  char* const block = AllocateBlock(has_own_block ? size : next_block_size_);
  owners_.emplace_back(block, std::free);
  if (!has_own_block) {
    cursor_ = block + size;
    limit_ = block + next_block_size_;
  }
  next_block_size_ = std::min(next_block_size_ * 2, kHugePage);
  return block;
}

}  // namespace graphport
