// Finds a name among a few dozen: the fields of a message, or the values of an enum.
#pragma once

#include <array>
#include <cstdint>
#include <cstdlib>
#include <string_view>

namespace graphport::wire {

// Refers to items that have a non-empty `name`. It hashes only four characteristics of a name,
// which is enough for a schema and several times faster than a general hash table.
template <typename Item>
class NameIndex {
 public:
  void Add(const Item& item) {
    if (++count_ == kSlots) std::abort();  // Find needs an empty slot to stop at.
    size_t slot = FirstSlot(item.name);
    while (slots_[slot] != nullptr) slot = (slot + 1) % kSlots;
    slots_[slot] = &item;
  }

  const Item* Find(std::string_view name) const {
    if (name.empty()) return nullptr;
    for (size_t slot = FirstSlot(name);; slot = (slot + 1) % kSlots) {
      const Item* const item = slots_[slot];
      if (item == nullptr || item->name == name) return item;
    }
  }

 private:
  static constexpr size_t kSlots = 128;

  static size_t FirstSlot(std::string_view name) {
    const auto at = [name](size_t index) { return size_t{static_cast<uint8_t>(name[index])}; };
    const size_t size = name.size();
    return ((size * 17) + (at(0) * 9) + (at(size / 2) * 3) + at(size - 1)) % kSlots;
  }

  std::array<const Item*, kSlots> slots_{};
  size_t count_ = 0;
};

}  // namespace graphport::wire
