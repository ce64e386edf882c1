#include "graphport/ir/query/ordered_list.h"

namespace graphport {

OrderedList::OrderedList(absl::Span<const NodeId> nodes, size_t id_limit) : entries_(id_limit + 1) {
  const uint64_t step = UINT64_MAX / (nodes.size() + 1);
  uint32_t last = head();
  for (const NodeId id : nodes) {
    entries_[IndexOf(id)].label = entries_[last].label + step;
    Join(last, IndexOf(id));
    last = IndexOf(id);
  }
  Join(last, head());
}

void OrderedList::MoveAfter(NodeId node, NodeId place) {
  Unlink(IndexOf(node));
  InsertAfter(IndexOf(node), IndexOf(place));
}

void OrderedList::MoveBefore(NodeId node, NodeId place) {
  Unlink(IndexOf(node));
  InsertAfter(IndexOf(node), entries_[IndexOf(place)].previous);
}

void OrderedList::Join(uint32_t first, uint32_t second) {
  entries_[first].next = second;
  entries_[second].previous = first;
}

void OrderedList::InsertAfter(uint32_t item, uint32_t place) {
  const auto room_up_to = [&](uint32_t end) { return end == place ? UINT64_MAX : Gap(place, end); };
  // Spreads out the shortest run after `place` that is sparse enough.
  uint64_t count = 1;
  uint32_t end = entries_[place].next;
  for (; room_up_to(end) <= count * count; ++count) end = entries_[end].next;
  const uint64_t step = room_up_to(end) / count;
  for (uint32_t at = entries_[place].next; at != end; at = entries_[at].next) {
    entries_[at].label = entries_[entries_[at].previous].label + step;
  }
  entries_[item].label = entries_[place].label + step / 2;
  Join(item, entries_[place].next);
  Join(place, item);
}

}  // namespace graphport
