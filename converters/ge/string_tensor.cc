#include "graphport/converters/ge/string_tensor.h"

#include <algorithm>
#include <cstring>

namespace graphport::ge_io {
namespace {

struct Record {
  uint64_t offset;
  uint64_t length;
};

// Up to 2021 a record was a memory address, which says nothing in a file.
constexpr size_t kOldRecordSize = 8;

bool ReadRecords(std::string_view data, absl::Span<std::string_view> strings) {
  const size_t table_size = strings.size() * sizeof(Record);
  if (data.size() < table_size) return false;
  for (size_t i = 0; i < strings.size(); ++i) {
    Record record{};
    std::memcpy(&record, data.data() + (i * sizeof record), sizeof record);
    if (record.offset < table_size || record.offset > data.size() ||
        record.length > data.size() - record.offset) {
      return false;
    }
    strings[i] = data.substr(record.offset, record.length);
  }
  return true;
}

bool SplitAtTerminators(std::string_view data, absl::Span<std::string_view> strings) {
  for (std::string_view& string : strings) {
    const size_t end = data.find('\0');
    if (end == std::string_view::npos) return false;
    string = data.substr(0, end);
    data.remove_prefix(end + 1);
  }
  return data.empty();
}

}  // namespace

std::optional<StringSpan> DecodeStrings(std::string_view data, int64_t count, Arena& arena) {
  if (count < 0 || count > data.size() / kOldRecordSize) return std::nullopt;
  const absl::Span<std::string_view> strings = arena.NewArray<std::string_view>(count);
  if (ReadRecords(data, strings) ||
      SplitAtTerminators(data.substr(count * kOldRecordSize), strings)) {
    return strings;
  }
  return std::nullopt;
}

std::string_view EncodeStrings(StringSpan strings, Arena& arena) {
  size_t offset = strings.size() * sizeof(Record);
  size_t size = offset;
  for (const std::string_view string : strings) size += string.size() + 1;
  char* const data = arena.NewArray<char>(size).data();
  for (size_t i = 0; i < strings.size(); ++i) {
    const Record record{offset, strings[i].size()};
    std::memcpy(data + (i * sizeof record), &record, sizeof record);
    std::ranges::copy(strings[i], data + offset);
    offset += strings[i].size() + 1;
  }
  return {data, size};
}

}  // namespace graphport::ge_io
