#include "graphport/converters/mapping/rest.h"

#include <algorithm>

namespace graphport {

std::string_view RestCollector::Finish(Arena& arena) {
  if (fields_.empty()) return {};
  if (!std::ranges::is_sorted(fields_, {}, &Entry::number)) {
    std::ranges::stable_sort(fields_, {}, &Entry::number);
  }
  const char* const start = fields_.front().bytes.data();
  size_t size = 0;
  bool is_contiguous = true;
  for (const Entry& field : fields_) {
    is_contiguous = is_contiguous && field.bytes.data() == start + size;
    size += field.bytes.size();
  }
  if (is_contiguous) return {start, size};
  char* const copy = arena.NewArray<char>(size).data();
  char* out = copy;
  for (const Entry& field : fields_) out = std::ranges::copy(field.bytes, out).out;
  return {copy, size};
}

std::string_view FieldMerger::TakeBelow(uint32_t number) {
  size_t size = 0;
  for (const wire::Field& field : wire::Fields(rest_)) {
    if (field.number >= number) break;
    size += field.whole.size();
  }
  const std::string_view taken = rest_.substr(0, size);
  rest_.remove_prefix(size);
  return taken;
}

std::string_view MergeMessages(std::string_view earlier, std::string_view later, Arena& arena) {
  if (earlier.empty()) return later;
  const absl::Span<char> both = arena.NewArray<char>(earlier.size() + later.size());
  std::ranges::copy(later, std::ranges::copy(earlier, both.begin()).out);
  return {both.data(), both.size()};
}

}  // namespace graphport
