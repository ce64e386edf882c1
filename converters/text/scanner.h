// A position in protobuf text, with the means to step over space, symbols and identifiers.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "graphport/converters/text/byte_block.h"

namespace graphport::text {

inline bool IsDigit(char c) { return c >= '0' && c <= '9'; }
inline bool IsLetter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
}
inline bool IsQuote(char c) { return c == '"' || c == '\''; }
inline bool IsMessageOpener(char c) { return c == '{' || c == '<'; }
inline char CloserOf(char opener) { return opener == '{' ? '}' : '>'; }

std::string_view WithoutByteOrderMark(std::string_view text);

// Always rests at the start of a token or at the end, and never reads past the end. Functions that
// parse with it return false once they have recorded an error.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : begin_(text.data()), end_(begin_ + text.size()) {
    MoveTo(begin_);
  }

  const char* position() const { return cursor_; }
  const char* end() const { return end_; }
  bool AtEnd() const { return cursor_ == end_; }

  // The character at `at`. The end reads as NUL, which is valid nowhere in text.
  char CharAt(const char* at) const { return at < end_ ? *at : '\0'; }
  char Peek() const { return CharAt(cursor_); }

  // Moves to the first token at or after `at`.
  [[gnu::always_inline]] void MoveTo(const char* at) {
    if (end_ - at > 2 * kBlockSize) [[likely]] {
      if (*at == ' ') {
        ++at;
      } else if (*at == '\n' || *at == '\r') {
        ptrdiff_t blanks = CountBlanks(at);
        if (blanks == kBlockSize) blanks += CountBlanks(at + kBlockSize);
        at += blanks;
      }
      if (*at > ' ' && *at != '#') [[likely]] {
        cursor_ = at;
        return;
      }
    }
    MoveSlowlyTo(at);
  }

  [[gnu::always_inline]] void MovePastSymbol() { MoveTo(cursor_ + 1); }
  [[gnu::always_inline]] bool TryConsume(char symbol) {
    if (Peek() != symbol) return false;
    MovePastSymbol();
    return true;
  }
  bool Consume(char symbol) { return TryConsume(symbol) || FailExpectingSymbol(symbol); }
  // Steps over the optional ";" or "," after a field.
  void SkipSeparator() {
    if (Peek() == ';' || Peek() == ',') MoveSlowlyTo(cursor_ + 1);
  }

  // Calls `parse_item()` for each item of a list whose "[" has been consumed.
  template <typename ParseItem>
  bool ParseListItems(ParseItem parse_item) {
    if (TryConsume(']')) return true;
    do {
      if (!parse_item()) return false;
    } while (TryConsume(','));
    return TryConsume(']') || FailExpecting(R"("," or "]")");
  }

  // Empty if the token is something else.
  [[gnu::always_inline]] std::string_view PeekIdentifier() const {
    if (end_ - cursor_ >= kBlockSize && !IsDigit(*cursor_)) [[likely]] {
      const ByteBlock block = LoadBlock(cursor_);
      const ptrdiff_t size =
          FirstFlag(~(InRange(block | 0x20, 'a', 'z') | InRange(block, '0', '9') | (block == '_')));
      if (size < kBlockSize) return {cursor_, static_cast<size_t>(size)};
    }
    return PeekIdentifierSlowly();
  }
  void MovePast(std::string_view token) { MoveTo(token.data() + token.size()); }

  // Each records an error and returns false.
  [[gnu::cold]] bool Fail(const char* at, std::string_view cause);
  [[gnu::cold]] bool FailExpecting(std::string_view expected);
  [[gnu::cold]] bool FailExpectingSymbol(char symbol);
  // Says which field the recorded error is about, unless an inner field has said so.
  [[gnu::cold]] bool FailInField(std::string_view name);

  // The recorded error, as "line:column: cause".
  absl::Status Error() const;

 private:
  static ptrdiff_t CountBlanks(const char* at) {
    const ByteBlock block = LoadBlock(at);
    return FirstFlag(~((block == ' ') | (block == '\n') | (block == '\r')));
  }
  void MoveSlowlyTo(const char* at);
  std::string_view PeekIdentifierSlowly() const;
  std::string DescribeToken() const;

  const char* begin_;
  const char* end_;
  const char* cursor_ = nullptr;
  const char* error_position_ = nullptr;
  std::string_view error_field_;
  std::string error_cause_;
};

// `token` in quotes for a message, shortened if it is long.
std::string Quoted(std::string_view token);

}  // namespace graphport::text
