#include "graphport/converters/wire/message_builder.h"

namespace graphport::wire {

// The fields around the innermost one will need at least as much room as it does. Giving it to all
// of them now means that a byte moves at most once for each size of prefix.
void MessageBuilder::WidenPrefixes(size_t prefix_size) {
  size_t first = open_.size();
  size_t shift = 0;
  while (first > 0 && open_[first - 1].prefix_size < prefix_size) {
    shift += prefix_size - open_[--first].prefix_size;
  }
  size_t end = buffer_.size();
  buffer_.Commit(buffer_.Room(shift) + shift);
  for (size_t i = open_.size(); i-- > first;) {
    const OpenField old = open_[i];
    std::memmove(buffer_.data() + old.body + shift, buffer_.data() + old.body, end - old.body);
    open_[i] = {old.body + shift, prefix_size};
    shift -= prefix_size - old.prefix_size;
    end = old.body;
  }
}

}  // namespace graphport::wire
