#include "graphport/tools/inspect/diff/pairing.h"

#include <algorithm>
#include <span>

namespace graphport::diffing {

bool Pairing::KeepOpen(Both<Items>& lists) const {
  for (const Side side : {kA, kB}) {
    std::erase_if(lists[side], [&](Item item) { return !is_open(side, item); });
  }
  return !lists[kA].empty() && !lists[kB].empty();
}

void Join(Pairing& pairing, Both<std::vector<Keyed>>& lists, Ties ties,
          absl::FunctionRef<void(Item a)> paired) {
  std::span<Keyed> a = lists[kA];
  std::span<Keyed> b = lists[kB];
  // Goes on for as long as the keys agree.
  const auto pair_fronts = [&] {
    while (!a.empty() && !b.empty() && a[0].key == b[0].key) {
      const bool is_a_open = pairing.is_open(kA, a[0].item);
      const bool is_b_open = pairing.is_open(kB, b[0].item);
      if (is_a_open && is_b_open) {
        pairing.Pair(a[0].item, b[0].item);
        paired(a[0].item);
      }
      if (!is_a_open || is_b_open) a = a.subspan(1);
      if (!is_b_open || is_a_open) b = b.subspan(1);
    }
  };
  // Similar files are mostly in the same order, and then there is little to sort.
  if (ties == Ties::kInOrder) pair_fronts();
  for (std::span<Keyed>* const list : {&a, &b}) {
    std::ranges::stable_sort(*list, {}, &Keyed::key);
    if (ties == Ties::kInOrder) continue;
    auto kept = list->begin();
    for (auto first = list->begin(); first != list->end();) {
      const auto last = std::find_if(first, list->end(),
                                     [&](const Keyed& other) { return other.key != first->key; });
      if (last - first == 1) *kept++ = *first;
      first = last;
    }
    *list = {list->begin(), kept};
  }
  for (pair_fronts(); !a.empty() && !b.empty(); pair_fronts()) {
    std::span<Keyed>& lower = a[0].key < b[0].key ? a : b;
    lower = lower.subspan(1);
  }
}

void Join(Pairing& pairing, Both<Items>& lists, Ties ties,
          absl::FunctionRef<Digest(Side, Item)> key_of, absl::FunctionRef<void(Item a)> paired) {
  if (!pairing.KeepOpen(lists)) return;
  Both<std::vector<Keyed>> keyed;
  for (const Side side : {kA, kB}) {
    keyed[side].reserve(lists[side].size());
    for (const Item item : lists[side]) {
      if (const Digest key = key_of(side, item); key != 0) keyed[side].push_back({key, item});
    }
  }
  Join(pairing, keyed, ties, paired);
}

}  // namespace graphport::diffing
