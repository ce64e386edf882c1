// The "rest" of a message: its fields that the IR does not model, in ascending order of number.
//
// A modelled field that is present with its default value, such as an empty name, also goes in the
// rest. It is written back unless the IR has come to hold something else, so presence survives.
#pragma once

#include <cstdint>
#include <string_view>

#include "absl/container/inlined_vector.h"
#include "graphport/converters/wire/reader.h"
#include "graphport/converters/wire/writer.h"
#include "graphport/ir/arena.h"

namespace graphport {

class RestCollector {
 public:
  void Add(const wire::Field& field) { fields_.push_back({field.number, field.whole}); }
  // For a modelled string: its value.
  std::string_view TakeString(const wire::Field& field) {
    if (field.bytes.empty()) Add(field);
    return field.bytes;
  }
  // Copies the fields only if they are not already side by side.
  std::string_view Finish(Arena& arena);

 private:
  struct Entry {
    uint32_t number;
    std::string_view bytes;
  };

  absl::InlinedVector<Entry, 16> fields_;
};

// Interleaves a rest with modelled fields, which must come in ascending order of number.
class FieldMerger {
 public:
  FieldMerger(wire::Writer& writer, std::string_view rest) : writer_(writer), rest_(rest) {}

  // Writes the rest below `number`. What it has at `number` comes after the caller's fields.
  void Before(uint32_t number) {
    if (!rest_.empty()) writer_.RawBorrowed(TakeBelow(number));
  }
  // The same, but takes what the rest has at `number` away, and returns it.
  std::string_view Replace(uint32_t number) {
    Before(number);
    return rest_.empty() ? rest_ : TakeBelow(number + 1);
  }
  void String(uint32_t number, std::string_view value) {
    if (value.empty()) return;
    Replace(number);
    writer_.Bytes(number, value);
  }
  void Int(uint32_t number, int64_t value) {
    if (value == 0) return;
    Replace(number);
    writer_.Int(number, value);
  }
  void Finish() { writer_.RawBorrowed(rest_); }

 private:
  std::string_view TakeBelow(uint32_t number);

  wire::Writer& writer_;
  std::string_view rest_;
};

// A singular message field that occurs again is merged, which on the wire is concatenation.
std::string_view MergeMessages(std::string_view earlier, std::string_view later, Arena& arena);

}  // namespace graphport
