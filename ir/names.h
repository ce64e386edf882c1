// Hands out names that are not taken yet.
#pragma once

#include <cstdint>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "graphport/ir/arena.h"

namespace graphport {

// The names given to it must outlive it; those that it makes live in `arena`.
class NameSet {
 public:
  explicit NameSet(Arena& arena, size_t expected_count = 0)
      : arena_(arena), last_suffix_(expected_count) {}

  // Takes `name`, and returns whether it was free.
  bool Claim(std::string_view name) { return last_suffix_.try_emplace(name, 0).second; }

  bool Contains(std::string_view name) const { return last_suffix_.contains(name); }

  // Takes and returns `wanted` if that is free, or else the first free of `wanted`_1, `wanted`_2...
  std::string_view Fresh(std::string_view wanted);

 private:
  Arena& arena_;
  absl::flat_hash_map<std::string_view, uint32_t> last_suffix_;
};

}  // namespace graphport
