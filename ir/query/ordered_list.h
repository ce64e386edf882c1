// A list of nodes that can be rearranged, and still compares two places in constant time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/types/span.h"
#include "graphport/ir/node.h"

namespace graphport {

// After Dietz and Sleator: nodes have rising labels with gaps between them, on a circle.
class OrderedList {
 public:
  OrderedList(absl::Span<const NodeId> nodes, size_t id_limit);

  bool IsBefore(NodeId a, NodeId b) const {
    return Gap(head(), IndexOf(a)) < Gap(head(), IndexOf(b));
  }

  // These take amortised logarithmic time. `node` and `place` must differ.
  void MoveAfter(NodeId node, NodeId place);
  void MoveBefore(NodeId node, NodeId place);

 private:
  struct Entry {
    uint64_t label = 0;
    uint32_t previous = 0;
    uint32_t next = 0;
  };

  uint32_t head() const { return entries_.size() - 1; }
  uint64_t Gap(uint32_t from, uint32_t to) const {
    return entries_[to].label - entries_[from].label;
  }
  void Join(uint32_t first, uint32_t second);
  void Unlink(uint32_t item) { Join(entries_[item].previous, entries_[item].next); }
  void InsertAfter(uint32_t item, uint32_t place);

  std::vector<Entry> entries_;  // By id, and then the head.
};

}  // namespace graphport
