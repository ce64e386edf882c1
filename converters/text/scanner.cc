#include "graphport/converters/text/scanner.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

namespace graphport::text {

std::string_view WithoutByteOrderMark(std::string_view text) {
  return absl::StripPrefix(text, "\xEF\xBB\xBF");
}

std::string Quoted(std::string_view token) {
  constexpr size_t kLongest = 60;
  return absl::StrCat("\"", absl::CHexEscape(token.substr(0, kLongest)),
                      token.size() > kLongest ? "...\"" : "\"");
}

void Scanner::MoveSlowlyTo(const char* at) {
  while (true) {
    const char c = CharAt(at);
    if (c == '#') {
      while (CharAt(at) != '\n' && CharAt(at) != '\0') ++at;
    } else if (!absl::ascii_isspace(c)) {
      break;
    } else if (c == ' ' && end_ - at >= kBlockSize) {
      at += CountBlanks(at);
    } else {
      ++at;
    }
  }
  cursor_ = at;
}

std::string_view Scanner::PeekIdentifierSlowly() const {
  if (!IsLetter(Peek())) return {};
  const char* at = cursor_;
  while (IsLetter(CharAt(at)) || IsDigit(CharAt(at))) ++at;
  return {cursor_, at};
}

std::string Scanner::DescribeToken() const {
  if (AtEnd()) return "the end of the file";
  if (IsQuote(Peek())) return "a string";
  const char* at = cursor_;
  while (IsLetter(CharAt(at)) || IsDigit(CharAt(at)) || CharAt(at) == '.') ++at;
  return Quoted({cursor_, std::max(at, cursor_ + 1)});
}

bool Scanner::Fail(const char* at, std::string_view cause) {
  error_position_ = at;
  error_field_ = {};
  error_cause_ = cause;
  return false;
}

bool Scanner::FailExpecting(std::string_view expected) {
  return Fail(cursor_, absl::StrCat("expected ", expected, ", found ", DescribeToken()));
}

bool Scanner::FailExpectingSymbol(char symbol) { return FailExpecting(Quoted({&symbol, 1})); }

bool Scanner::FailInField(std::string_view name) {
  if (error_field_.empty()) error_field_ = name;
  return false;
}

absl::Status Scanner::Error() const {
  const std::string_view before(begin_, error_position_);
  const size_t line_start = before.rfind('\n') + 1;  // 0 on the first line.
  const std::string field =
      error_field_.empty() ? "" : absl::StrCat("in field ", Quoted(error_field_), ": ");
  return absl::InvalidArgumentError(absl::StrCat(std::ranges::count(before, '\n') + 1, ":",
                                                 before.size() - line_start + 1, ": ", field,
                                                 error_cause_));
}

}  // namespace graphport::text
