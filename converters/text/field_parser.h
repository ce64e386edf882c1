// Turns the fields of a message from text into wire bytes, as the schema directs.
#pragma once

#include <cstdint>
#include <string_view>

#include "graphport/converters/io/buffer.h"
#include "graphport/converters/text/message_memo.h"
#include "graphport/converters/text/scanner.h"
#include "graphport/converters/wire/message_builder.h"
#include "graphport/converters/wire/schema.h"

namespace graphport::text {

// A message that is being read.
struct OpenMessage {
  const wire::MessageSchema& type;
  int nesting;
  uint64_t seen = 0;                        // The bits of the fields that are set.
  const wire::FieldSchema* last = nullptr;  // If it is packed, its run is still open.
};

// Reads a model's or a graph's fields, one by one, into runs at the end of a buffer.
class FieldParser {
 public:
  FieldParser(Scanner& scanner, Buffer& out, MessageMemo* memo = nullptr)
      : scanner_(scanner), builder_(out), memo_(memo) {}

  // Reads one field with all that it holds, and the separator after it.
  bool ParseField(OpenMessage& message);

  // Makes canonical what has been read since the last call, and returns its size.
  size_t FinishRun(OpenMessage& message);
  size_t run_size() { return builder_.buffer().size() - run_begin_; }
  // After an error, keeps only the first `size` bytes of the run.
  void TruncateRun(size_t size);

 private:
  bool ParseNextField(OpenMessage& message);
  bool ParseUnknownField(const OpenMessage& message, std::string_view name);
  void SwitchField(OpenMessage& message, const wire::FieldSchema* next);
  bool ParseValue(OpenMessage& message, const wire::FieldSchema& field);
  bool RecallOrParseMessage(const wire::FieldSchema& field, int nesting);
  bool ParseMessageUpToCloser(const wire::MessageSchema& type, int nesting);
  bool ParseBytes(OpenMessage& message, const wire::FieldSchema& field);

  Scanner& scanner_;
  wire::MessageBuilder builder_;
  MessageMemo* memo_;
  size_t run_begin_ = 0;
  // Fields are written as they come, and the rare run that needs it is put right afterwards.
  bool run_is_canonical_ = true;
};

// The parts of the grammar that a graph shares with every other message field.

[[gnu::cold]] bool FailAsRival(Scanner& scanner, const OpenMessage& message,
                               const wire::FieldSchema& field);

// Reads `field`, whose name is at the scanner, calling `parse_value()` for each of its values.
template <typename ParseValue>
[[gnu::always_inline]] inline bool ParseNameAndValues(Scanner& scanner, const OpenMessage& message,
                                                      const wire::FieldSchema& field,
                                                      std::string_view name,
                                                      ParseValue parse_value) {
  if ((message.seen & field.rivals) != 0) return FailAsRival(scanner, message, field);
  scanner.MovePast(name);
  if (!scanner.TryConsume(':') && field.message == nullptr) {
    return scanner.FailExpectingSymbol(':') || scanner.FailInField(field.name);
  }
  const bool is_list = scanner.Peek() == '[' && field.repeated && scanner.TryConsume('[');
  if (!(is_list ? scanner.ParseListItems(parse_value) : parse_value())) {
    return scanner.FailInField(field.name);
  }
  scanner.SkipSeparator();
  return true;
}

// Reads a message in its brackets, calling `parse_field()` for each of its fields.
// Stops at the closing bracket.
template <typename ParseField>
[[gnu::always_inline]] inline bool ParseUpToCloser(Scanner& scanner, ParseField parse_field) {
  const char opener = scanner.Peek();
  if (!IsMessageOpener(opener)) return scanner.FailExpectingSymbol('{');
  scanner.MovePastSymbol();
  const char closer = CloserOf(opener);
  while (scanner.Peek() != closer) {
    if (scanner.AtEnd()) return scanner.FailExpectingSymbol(closer);
    if (!parse_field()) return false;
  }
  return true;
}

}  // namespace graphport::text
