// Repeated numbers, whether packed or not.
#pragma once

#include <cstring>

#include "absl/container/inlined_vector.h"
#include "graphport/converters/wire/reader.h"
#include "graphport/converters/wire/writer.h"

namespace graphport {

template <typename T>
using SmallList = absl::InlinedVector<T, 8>;

inline void AppendInts(const wire::Field& field, SmallList<int64_t>& list) {
  wire::ForEachVarint(field.bytes, [&](int64_t value) { list.push_back(value); });
}

inline void AppendFloats(const wire::Field& field, SmallList<float>& list) {
  if (field.bytes.empty()) return;
  const size_t before = list.size();
  list.resize(before + (field.bytes.size() / sizeof(float)));
  std::memcpy(&list[before], field.bytes.data(), field.bytes.size());
}

template <typename List>
void WritePackedInts(wire::Writer& writer, uint32_t number, const List& values) {
  if (values.empty()) return;
  writer.Message(number, [&] {
    for (const int64_t value : values) writer.Varint(value);
  });
}

}  // namespace graphport
