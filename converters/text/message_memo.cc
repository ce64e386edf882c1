#include "graphport/converters/text/message_memo.h"

#include <algorithm>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "graphport/converters/text/byte_block.h"

namespace graphport::text {
namespace {

// Small enough for the whole memo to stay in a core's cache.
constexpr size_t kEntryCount = 4096;
constexpr size_t kMostBytes = size_t{512} << 10;
constexpr size_t kLongestText = 4096;

// The text up to the first "}" that stands in column `indent`, or empty.
std::string_view UpToCloser(std::string_view text, size_t indent) {
  for (size_t at = 0; at + indent + 1 + kBlockSize <= text.size(); at += kBlockSize) {
    const char* const block = text.data() + at;
    const ptrdiff_t found =
        FirstFlag((LoadBlock(block) == '\n') & (LoadBlock(block + 1 + indent) == '}'));
    if (found < kBlockSize) return text.substr(0, at + found + indent + 2);
  }
  return {};
}

}  // namespace

MessageMemo::MessageMemo(size_t graph_indent)
    : graph_indent_(graph_indent), entries_(kEntryCount) {}

MessageMemo::Key MessageMemo::MakeKey(std::string_view rest, const wire::MessageSchema& type,
                                      int nesting) const {
  const size_t indent = graph_indent_ + (size_t{2} * (nesting - wire::kGraphNesting - 1));
  const std::string_view text = UpToCloser(rest.substr(0, kLongestText), indent);
  if (text.empty()) return {};
  return {text, &type, nesting, static_cast<uint32_t>(XXH3_64bits(text.data(), text.size()))};
}

std::string_view MessageMemo::Find(const Key& key) {
  Entry& entry = entries_[key.hash % kEntryCount];
  if (entry.key.hash != key.hash || entry.key.type != key.type ||
      entry.key.nesting != key.nesting || entry.key.text != key.text) {
    return {};
  }
  entry.key.text = key.text;  // The latest occurrence is the likeliest to be in the cache.
  return bytes_.view().substr(entry.offset, entry.size);
}

void MessageMemo::Add(const Key& key, std::string_view bytes) {
  if (bytes_.size() + bytes.size() > kMostBytes) {
    std::ranges::fill(entries_, Entry{});
    bytes_.Truncate(0);
  }
  entries_[key.hash % kEntryCount] = {key, static_cast<uint32_t>(bytes_.size()),
                                      static_cast<uint32_t>(bytes.size())};
  bytes_.Append(bytes);
}

}  // namespace graphport::text
